package nn

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/modelfile"
)

// The expected path is Kingma and Ba's Algorithms 1 and 2, or Hinton's rule, on the loss w².
func TestOptimizersFollowTheirPaper(t *testing.T) {
	for _, method := range []Method{Adam, Adamax, RMSprop} {
		inFloat64(t, func(s *cgo.Scope, b *Builder) {
			weight := b.Trainable("w", Constant(1), 1)
			optimizer := NewOptimizer(s, method, 0.3, b.Weights)
			w, m, v := 1.0, 0.0, 0.0
			for step := 1.0; step <= 10; step++ {
				assert.InDelta(t, w*w, optimizer.Step(s, func() cgo.Tensor { return s.Mean(s.Mul(weight, weight)) }), 1e-6)
				g := 2 * w
				m = 0.9*m + 0.1*g
				momentum := m / (1 - math.Pow(0.9, step))
				switch method {
				case Adam:
					v = 0.999*v + 0.001*g*g
					w -= 0.3 * momentum / math.Sqrt(v/(1-math.Pow(0.999, step)))
				case Adamax:
					v = max(0.999*v, math.Abs(g))
					w -= 0.3 * momentum / v
				case RMSprop:
					v = 0.99*v + 0.01*g*g
					w -= 0.3 * g / math.Sqrt(v)
				}
				assert.InDelta(t, w, weight.Item(), 1e-6, "method %d, step %v", method, step)
			}
		})
	}
}

func TestDivergenceAndBadWeightsAreErrors(t *testing.T) {
	engine, err := cgo.NewEngine(cgo.Options{})
	require.NoError(t, err)
	var weights Weights
	require.ErrorContains(t, engine.Run(func(s *cgo.Scope) {
		b := &Builder{Scope: s}
		weight := b.Trainable("w", Constant(1000), 1, 2, 3)
		weights = b.Weights
		NewOptimizer(s, Adam, 1, weights).Step(s, func() cgo.Tensor { return s.Mean(s.Exp(weight)) })
	}), "training diverged")

	nan := float32(math.NaN())
	for want, tensors := range map[string]map[string]modelfile.Tensor{
		`"w" is missing`:             {},
		"shape [1 2 3], not [1 3 2]": {"w": {Shape: []int{1, 2, 3}, Data: make([]float32, 6)}},
		"not finite":                 {"w": {Shape: []int{1, 3, 2}, Data: []float32{0, 0, nan, 0, 0, 0}}},
	} {
		require.ErrorContains(t, weights.Load(engine, tensors), want)
	}

	// Files hold convolutions as PyTorch does: [out, in, kernel].
	stored := map[string]modelfile.Tensor{"w": {Shape: []int{1, 3, 2}, Data: []float32{1, 2, 3, 4, 5, 6}}}
	require.NoError(t, weights.Load(engine, stored))
	require.NoError(t, engine.Run(func(s *cgo.Scope) {
		assert.Equal(t, []float32{1, 3, 5, 2, 4, 6}, cgo.Read[float32](weights[0].Tensor))
		assert.Equal(t, stored, weights.Export(s))
	}))
}
