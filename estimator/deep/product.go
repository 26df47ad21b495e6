package deep

import (
	"golang.org/x/sys/cpu"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/internal/cgo"
)

// NewProduct returns the fastest product for estimator.Options. With AVX2 it is nil, for the estimator's own, unless
// compute asks for CUDA. Otherwise it is libtorch's.
func NewProduct(compute attacks.Compute) (estimator.Product, error) {
	if cpu.X86.HasAVX2 && compute.Device != "cuda" {
		return nil, nil
	}
	engine, err := cgo.NewEngine(compute)
	if err != nil {
		return nil, err
	}
	return product{engine.WithThreads(1)}, nil
}

type product struct{ engine cgo.Engine }

func (p product) BFloat16() bool { return p.engine.ProductType() == cgo.BFloat16 }

func (p product) Multiply(out, a, b []float32, width int) error {
	return p.engine.Run(func(s *cgo.Scope) {
		matrix := func(values []float32) cgo.Tensor {
			return s.Cast(cgo.From(s, values, len(values)/width, width), s.ProductType())
		}
		cgo.ReadInto(out, s.Linear(matrix(a), matrix(b), cgo.Tensor{}))
	})
}
