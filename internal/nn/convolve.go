package nn

import "github.com/frugal-wf/frugal/internal/cgo"

// kernel is what a convolution multiplies by and adds.
type kernel struct {
	weight cgo.Tensor // [out, taps, in]
	bias   cgo.Tensor // may be absent
	spread cgo.Tensor // may be absent; see spreadWeight
}

// convolve slides k along x, by the quickest route for its size.
func convolve(s *cgo.Scope, x Signal, w Window, k kernel) Signal {
	if x.padded > 0 {
		return convolvePadded(s, x, w, k)
	}
	if tilesPay(s, w, k.weight) {
		return convolveTiles(s, x, w, k)
	}
	rows, pass, out := x.layout.arrange(w)
	packed, stride, dilation := gather(s, x.Rows, rows), pass.stride(), pass.dilation()
	forward := func() cgo.Tensor { return s.Convolve(packed, k.weight, k.bias, stride, 0, dilation) }
	if !s.PreferProducts {
		return Signal{Rows: forward(), layout: out}
	}
	inputs := []cgo.Tensor{packed, k.weight}
	if k.bias.Present() {
		inputs = append(inputs, k.bias)
	}
	return Signal{layout: out, Rows: s.Custom(inputs, forward, func(grad cgo.Tensor) []cgo.Tensor {
		grad = s.Contiguous(grad)
		grads := []cgo.Tensor{{}, weightGradient(s, grad, s.Windows(packed, w.Kernel, stride, dilation))}
		if !x.isInput {
			grads[0] = s.ConvolveBackward(grad, packed, k.weight, stride, dilation)
		}
		if k.bias.Present() {
			grads = append(grads, s.Sum(grad, 0))
		}
		return grads
	})}
}

// weightGradient multiplies the outputs' gradient [outputs, out] by what each of them read, [outputs, taps, in].
func weightGradient(s *cgo.Scope, grad, windows cgo.Tensor) cgo.Tensor {
	const narrow = 16 // below this many channels, copying the windows out for one product beats a product per tap
	shape, byChannel := windows.Shape(), s.Permute(grad, 1, 0)
	if shape[2] < narrow {
		return s.Reshape(s.MatMul(byChannel, s.Reshape(windows, shape[0], -1)), -1, shape[1], shape[2])
	}
	return s.Permute(s.MatMuls(s.Repeat(byChannel, shape[1]), s.Permute(windows, 1, 0, 2)), 1, 0, 2)
}
