package nn

import (
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
)

// Signal is what flows between layers: a batch of sequences or, with no layout, one row per example.
type Signal struct {
	// Rows has the shape [rows, channels].
	Rows   cgo.Tensor
	layout *layout
}

func (x Signal) with(rows cgo.Tensor) Signal { return Signal{rows, x.layout} }

// Directions returns the traces' directions as one channel, cut or padded with zeros to length.
func Directions(s *cgo.Scope, traces dataset.Set, length int) Signal {
	// The row of direction d is d + 1.
	const noCell = 1
	rows := s.Cast(cgo.From(s, []float32{-1, 0, 1}, 3, 1), s.Fast)
	input := &layout{length: length}
	for _, trace := range traces {
		head := make([]int32, min(trace.Len(), length))
		for position := range head {
			head[position] = int32(trace.Directions[position]) + noCell
		}
		input.heads = append(input.heads, head)
	}
	input.heads = append(input.heads, slices.Repeat([]int32{noCell}, length))
	input.cells = &cellWindow{input: input, width: 1}
	return Signal{rows, input}
}

// gather returns the listed rows of table, and zeros for padding. It takes over the list.
func gather(s *cgo.Scope, table cgo.Tensor, rows []int32) cgo.Tensor {
	var pads []int64
	for i, row := range rows {
		if row == padding {
			pads, rows[i] = append(pads, int64(i)), 0
		}
	}
	forward := func() cgo.Tensor {
		gathered := s.SelectRows(table, cgo.From(s, rows))
		if pads != nil {
			s.ZeroRowsInPlace(gathered, cgo.From(s, pads))
		}
		return gathered
	}
	// libtorch's own gradient would add a much-used row's thousands of terms one by one in bfloat16, and lose them.
	backward := func(grad cgo.Tensor) []cgo.Tensor {
		for _, i := range pads {
			rows[i] = padding
		}
		readers, bounds := readersOfRows(rows, table.Shape()[0])
		return []cgo.Tensor{s.SumRows(s.Contiguous(grad), cgo.From(s, readers), cgo.From(s, bounds))}
	}
	return s.Custom([]cgo.Tensor{table}, forward, backward)
}

// readersOfRows inverts a list of rows: row r stands at the places readers[bounds[r]:bounds[r+1]].
func readersOfRows(rows []int32, tableRows int) (readers, bounds []int32) {
	next := make([]int32, tableRows+2)
	for _, row := range rows {
		if row != padding {
			next[row+2]++
		}
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	readers = make([]int32, next[tableRows+1])
	for place, row := range rows {
		if row != padding {
			readers[next[row+1]] = int32(place)
			next[row+1]++
		}
	}
	return readers, next[:tableRows+1]
}
