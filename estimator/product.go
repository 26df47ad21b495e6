package estimator

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// Product multiplies matrices, which is nearly all of an estimate's work. It only screens the pairs of rows:
// close calls are worked out again, so every Product gives the same estimate.
type Product interface {
	// Multiply sets out to a·bᵀ, summing in float32 or better. All are row-major, and a and b have rows of the given width.
	// It is called from several goroutines at once, and should itself use one core.
	Multiply(out, a, b []float32, width int) error
	// BFloat16 reports whether Multiply rounds its inputs and its results to the nearest bfloat16.
	BFloat16() bool
}

// goProduct is gonum's product, for processors without the integer kernel.
type goProduct struct{}

func (goProduct) BFloat16() bool { return false }

func (goProduct) Multiply(out, a, b []float32, width int) error {
	// On blocks this small gonum starts no goroutines of its own, which would exceed the thread limit.
	const block = 64
	m, n := len(a)/width, len(b)/width
	for i := 0; i < m; i += block {
		for j := 0; j < n; j += block {
			blas32.Implementation().Sgemm(blas.NoTrans, blas.Trans, min(block, m-i), min(block, n-j), width,
				1, a[i*width:], width, b[j*width:], width, 0, out[i*n+j:], n)
		}
	}
	return nil
}
