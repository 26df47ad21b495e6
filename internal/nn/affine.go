package nn

import "github.com/frugal-wf/frugal/internal/cgo"

// Affine is a convolution or, with no window, a fully connected layer. It computes in its input's precision.
type Affine struct {
	weight cgo.Tensor // [out, kernel, in] or [out, in]
	bias   cgo.Tensor // may be absent
	window *Window
	spread cgo.Tensor // a frozen layer's weight, ready for convolveTiles
}

// Conv adds a convolution, with PyTorch's initial weights.
func (b *Builder) Conv(name string, in, out int, w Window, bias bool) Affine {
	layer := b.affine(name, bias, out, w.Kernel, in)
	layer.window = &w
	return layer
}

// Linear adds a fully connected layer, with PyTorch's initial weights.
func (b *Builder) Linear(name string, in, out int, bias bool) Affine {
	return b.affine(name, bias, out, in)
}

func (b *Builder) affine(name string, bias bool, shape ...int) Affine {
	draw := b.uniform(cgo.Count(shape[1:]))
	layer := Affine{weight: b.Trainable(name+".weight", draw, shape...)}
	if bias {
		layer.bias = b.Trainable(name+".bias", draw, shape[0])
	}
	return layer
}

// Forward implements Layer.
func (a Affine) Forward(p Pass, x Signal) Signal {
	weight, bias := p.Cast(a.weight, x.Rows.DType()), p.Cast(a.bias, x.Rows.DType())
	if a.window == nil {
		return x.with(p.Linear(x.Rows, weight, bias))
	}
	if x = convolve(p.Scope, x, *a.window, kernel{weight: weight, bias: bias, spread: a.spread}); a.readsOneChannel() {
		x.Rows = p.Cast(x.Rows, p.Fast)
	}
	return x
}

// readsOneChannel tells a network's first convolution, which reads times at full precision: at 10 s, bfloat16 has steps of 62 ms.
func (a Affine) readsOneChannel() bool { return a.window != nil && a.weight.Shape()[2] == 1 }
