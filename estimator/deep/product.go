package deep

import (
	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/internal/cgo"
)

// NewProduct returns libtorch's matrix product, for estimator.Options. It uses bfloat16 on a processor that has it, if compute allows.
func NewProduct(compute attacks.Compute) (estimator.Product, error) {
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
		cgo.ReadInto(out, s.RowProducts(matrix(a), matrix(b)))
	})
}
