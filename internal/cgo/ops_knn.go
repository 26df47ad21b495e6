package cgo

import "runtime"

// ProductType is the type in which [Scope.RowProducts] has a known rounding error. A GPU may multiply float32 as TF32,
// and may sum bfloat16 in bfloat16, so there it is float64.
func (e Engine) ProductType() DType {
	if e.OnGPU() {
		return Float64
	}
	return e.Fast
}

// RowProducts returns a·bᵀ for a [m, width] and b [n, width], by the fastest route.
func (s *Scope) RowProducts(a, b Tensor) Tensor {
	// Smaller products would not repay the kernel that oneDNN compiles for each new shape.
	const largeRows, largeWidth = 1024, 64
	m, n, width := a.Shape()[0], b.Shape()[0], a.Shape()[1]
	if runtime.GOARCH != "amd64" || s.OnGPU() || a.DType() != Float32 || min(m, n) < largeRows || width < largeWidth {
		return s.Linear(a, b, Tensor{})
	}
	// In float32 Linear goes to MKL, which picks its kernels by the processor's maker. oneDNN goes by its instructions.
	one := []int{1, 1}
	return s.fromImage(s.call("mkldnn_convolution", s.asImage(a), s.asKernel(s.Reshape(b, n, 1, width)), nil, []int{0, 0}, one, one, 1))
}
