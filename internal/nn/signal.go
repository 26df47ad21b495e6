package nn

import (
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
)

// Signal is what flows between layers: a batch of sequences, laid out or padded, or else one row per example.
type Signal struct {
	// Rows has the shape [rows, channels].
	Rows   cgo.Tensor
	layout *layout
	// padded, in place of a layout, is the length of each sequence. Every position then has its own row, in order.
	padded int
	// isInput says that no weight has had a part in the rows, so that they need no gradient.
	isInput bool
	// parts holds the inputs of Branches, in place of all the above.
	parts []Signal
}

func (x Signal) with(rows cgo.Tensor) Signal {
	return Signal{Rows: rows, layout: x.layout, padded: x.padded}
}

// Bundle returns the input of a network that starts with Branches: one signal for each.
func Bundle(parts ...Signal) Signal { return Signal{parts: parts} }

// noCell is the row of a position past the end in Directions, where the row of direction d is d + 1.
const noCell = 1

// Directions returns the traces' directions as one channel, cut or padded with zeros to length.
func Directions(s *cgo.Scope, traces dataset.Set, length int) Signal {
	if s.PadBatches {
		return Signal{Rows: s.Cast(PaddedCells(s, traces, length, 1), s.Fast), padded: length}
	}
	input := &layout{length: length}
	for _, trace := range traces {
		runs := spanList{}.add(0, min(trace.Len(), length), 0).runs()
		for _, r := range runs {
			for position := range r.rows {
				r.rows[position] = int32(trace.Directions[position]) + noCell
			}
		}
		input.runs = append(input.runs, runs)
	}
	input.runs = append(input.runs, []run{{rows: slices.Repeat([]int32{noCell}, length)}})
	input.cells = &cellWindow{input: input, width: 1, stride: 1}
	return Signal{Rows: s.Cast(cgo.From(s, []float32{-1, 0, 1}, 3, 1), s.Fast), layout: input, isInput: true}
}

// Values returns one sequence of the given length for each trace. Fill is given zeros, position by position with
// channels values each, and writes a trace's sequence into them.
func Values(s *cgo.Scope, traces dataset.Set, length, channels int, fill func(t dataset.Trace, values []float32)) Signal {
	dtype := s.Fast
	if channels == 1 {
		dtype = s.Exact // see Affine.readsOneChannel
	}
	if s.PadBatches {
		values := make([]float32, len(traces)*length*channels)
		for i, trace := range traces {
			fill(trace, values[i*length*channels:][:length*channels])
		}
		return Signal{Rows: s.Cast(cgo.From(s, values, len(traces)*length, channels), dtype), padded: length}
	}
	// A shorter silence would be closed by the first layers anyway.
	const shortestGap = 16
	input := &layout{length: length}
	values := make([]float32, length*channels)
	table := slices.Clone(values[:channels]) // row 0 is the blank one
	for _, trace := range traces {
		clear(values)
		fill(trace, values)
		var spans spanList
		for i, value := range values {
			if value != 0 {
				spans = spans.add(i/channels, i/channels+1, shortestGap)
			}
		}
		runs := spans.runs()
		for _, r := range runs {
			r.number(len(table) / channels)
			table = append(table, values[r.start*channels:r.end()*channels]...)
		}
		input.runs = append(input.runs, runs)
	}
	input.runs = append(input.runs, []run{{rows: make([]int32, length)}})
	return Signal{Rows: s.Cast(cgo.From(s, table, len(table)/channels, channels), dtype), layout: input, isInput: true}
}

// dense returns the batch with nothing shared, as [traces, length, channels].
func (x Signal) dense(s *cgo.Scope) cgo.Tensor {
	if x.padded > 0 {
		return s.Reshape(x.Rows, -1, x.padded, x.Rows.Shape()[1])
	}
	return s.Reshape(gather(s, x.Rows, x.layout.everyRow()), x.layout.traces(), x.layout.length, -1)
}

// unshared returns x with a row of its own for each position of each run.
func (x Signal) unshared(s *cgo.Scope) Signal {
	if x.layout == nil || x.layout.cells == nil && !x.isInput {
		return x
	}
	rows, out := x.layout.pack(Window{Kernel: 1})
	return Signal{Rows: gather(s, x.Rows, rows), layout: out}
}
