package nn

import (
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
)

// A GPU computes a batch's padding in less time than a processor takes to lay the batch out.

// gpuVector is how many values a GPU's quickest kernels read at a time, from a place that is a multiple of it.
const gpuVector = 8

// PaddedCells returns the traces' directions, each cut or padded with zeros to length, as rows of width cells.
func PaddedCells(s *cgo.Scope, traces dataset.Set, length, width int) cgo.Tensor {
	cells := make([]dataset.Direction, len(traces)*length)
	for i, trace := range traces {
		copy(cells[i*length:][:length], trace.Directions)
	}
	return cgo.From(s, cells, len(cells)/width, width)
}

func convolvePadded(s *cgo.Scope, x Signal, w Window, k kernel) Signal {
	sequences, out := x.dense(s), Signal{padded: w.Length(x.padded)}
	shape, filters := sequences.Shape(), k.weight.Shape()[0]
	if shape[2]%gpuVector == 0 {
		even := min(w.PadLeft, w.PadRight)
		return out.with(s.Convolve(s.PadRows(sequences, w.PadLeft-even, w.PadRight-even), k.weight, k.bias, w.stride(), even, w.dilation()))
	}
	// A product per sequence keeps all of the GPU busy with the weight's gradient, which is small.
	windows := s.Windows(s.PadRows(sequences, w.PadLeft, w.PadRight), w.Kernel, w.stride(), w.dilation())
	weight := s.Repeat(s.Permute(s.Reshape(k.weight, filters, -1), 1, 0), shape[0])
	rows := s.Reshape(s.MatMuls(s.Contiguous(s.Reshape(windows, shape[0], out.padded, -1)), weight), -1, filters)
	if k.bias.Present() {
		rows = s.Add(rows, k.bias)
	}
	return out.with(rows)
}

func (m MaxPool) padded(s *cgo.Scope, x Signal) Signal {
	return Signal{Rows: s.MaxPool(s.PadRows(x.dense(s), m.PadLeft, m.PadRight), m.Kernel, m.stride()), padded: m.Length(x.padded)}
}

func (Lengthen) padded(s *cgo.Scope, x Signal) Signal {
	half := x.Rows.Shape()[1] / 2
	return Signal{Rows: s.Reshape(s.Permute(s.Reshape(x.Rows, -1, x.padded, half, 2), 0, 3, 1, 2), -1, half), padded: 2 * x.padded}
}
