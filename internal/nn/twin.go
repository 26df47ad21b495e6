package nn

import "github.com/frugal-wf/frugal/internal/cgo"

// An image two pixels high is a sequence whose rows hold two lanes: the upper pixel's channels, then the lower one's.

// TwinConv is a two-dimensional convolution of such an image, three pixels high and padded to keep the height.
// A third of its taps would only ever meet padding, and are skipped.
type TwinConv struct {
	weight, bias cgo.Tensor // [out, in, 3, kernel] and [out]
	window       Window
}

// TwinConv adds such a convolution, whose weights start from the given draws and whose bias starts at zero.
func (b *Builder) TwinConv(name string, in, out int, w Window, initial func() float64) TwinConv {
	return TwinConv{b.Trainable(name+".weight", initial, out, in, 3, w.Kernel), b.Trainable(name+".bias", Constant(0), out), w}
}

// flat returns the one-dimensional convolution that does the same.
func (c TwinConv) flat(s *cgo.Scope) Affine {
	// The upper output reads the two lanes with the weight's rows 1 and 2, and the lower one with its rows 0 and 1.
	lanes := s.Permute(s.Concat(0, s.Narrow(c.weight, 2, 1, 2), s.Narrow(c.weight, 2, 0, 2)), 0, 3, 2, 1)
	return Affine{weight: s.Contiguous(s.Reshape(lanes, lanes.Shape()[0], c.window.Kernel, -1)), bias: s.Concat(0, c.bias, c.bias), window: &c.window}
}

// Forward implements Layer.
func (c TwinConv) Forward(p Pass, x Signal) Signal { return c.flat(p.Scope).Forward(p, x) }

// MergeLanes keeps the higher of the two lanes.
type MergeLanes struct{}

// Forward implements Layer.
func (MergeLanes) Forward(p Pass, x Signal) Signal {
	return x.with(p.MaxPool(p.Reshape(x.Rows, 2*x.Rows.Shape()[0], -1), 2, 2))
}

// Lengthen halves the channels and doubles the length: the even channels come first, then the odd ones.
// That is what reshaping [2c, length] to [c, 2·length] does in PyTorch.
type Lengthen struct{}

// Forward implements Layer.
func (l Lengthen) Forward(p Pass, x Signal) Signal {
	if x.padded > 0 {
		return l.padded(p.Scope, x)
	}
	shape, in := x.Rows.Shape(), x.layout
	out := &layout{length: 2 * in.length, runs: make([][]run, len(in.runs))}
	for half := range 2 {
		for sequence, r := range in.all {
			moved := run{r.start + half*in.length, make([]int32, len(r.rows))}
			for position, row := range r.rows {
				moved.rows[position] = row + int32(half*shape[0])
			}
			out.runs[sequence] = append(out.runs[sequence], moved)
		}
	}
	blank := out.runs[out.traces()]
	out.runs[out.traces()] = []run{{rows: append(blank[0].rows, blank[1].rows...)}}
	return Signal{Rows: p.Reshape(p.Permute(p.Reshape(x.Rows, shape[0], -1, 2), 2, 0, 1), 2*shape[0], -1), layout: out}
}
