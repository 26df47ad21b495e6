package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/frugal-wf/frugal/internal/cgo"
)

// maxLayerWeights stops absurd settings, in a flag or a file, before memory does.
const maxLayerWeights = 1 << 28

// Weight is a named tensor that is part of what a model has learned.
type Weight struct {
	Name      string
	Tensor    cgo.Tensor
	Trainable bool
}

// Weights lists a model's tensors in the order of their making.
type Weights []Weight

// Builder makes layers and collects their weights. Names are PyTorch's state-dict keys.
type Builder struct {
	Scope *cgo.Scope
	// Rand draws the initial weights, which are thus the same on every device.
	Rand    *rand.Rand
	Weights Weights
}

// Constant initialises every element to value.
func Constant(value float64) func() float64 { return func() float64 { return value } }

func (b *Builder) uniform(fanIn int) func() float64 {
	bound := 1 / math.Sqrt(float64(fanIn))
	return func() float64 { return bound * (2*b.Rand.Float64() - 1) }
}

// Normal draws with mean zero and the given variance.
func (b *Builder) Normal(variance float64) func() float64 {
	return func() float64 { return math.Sqrt(variance) * b.Rand.NormFloat64() }
}

// Trainable adds a tensor that an optimiser moves.
func (b *Builder) Trainable(name string, initial func() float64, shape ...int) cgo.Tensor {
	return b.add(Weight{name, b.Scope.KeepTrainable(b.fill(initial, shape)), true})
}

// Statistic adds a tensor that takes no gradient.
func (b *Builder) Statistic(name string, initial func() float64, shape ...int) cgo.Tensor {
	return b.add(Weight{name, b.Scope.Keep(b.fill(initial, shape)), false})
}

func (b *Builder) add(w Weight) cgo.Tensor {
	b.Weights = append(b.Weights, w)
	return w.Tensor
}

func (b *Builder) fill(initial func() float64, shape []int) cgo.Tensor {
	if cgo.Count(shape) > maxLayerWeights {
		b.Scope.Check(fmt.Errorf("a layer of shape %v is past the limit of %d weights; use fewer sites or a shorter input", shape, maxLayerWeights))
	}
	values := make([]float32, cgo.Count(shape))
	for i := range values {
		values[i] = float32(initial())
	}
	return b.Scope.Cast(cgo.From(b.Scope, values, shape...), b.Scope.Exact)
}

// Trainable returns the tensors that take gradients.
func (weights Weights) Trainable() []cgo.Tensor {
	var tensors []cgo.Tensor
	for _, w := range weights {
		if w.Trainable {
			tensors = append(tensors, w.Tensor)
		}
	}
	return tensors
}

// Under returns the same tensors with a prefix on their names.
func (weights Weights) Under(prefix string) Weights {
	renamed := slices.Clone(weights)
	for i := range renamed {
		renamed[i].Name = prefix + renamed[i].Name
	}
	return renamed
}

// Follow moves each tensor the given share of the way to its counterpart in a model of the same build.
func (weights Weights) Follow(s *cgo.Scope, leader Weights, share float64) {
	for i, w := range weights {
		s.BlendInPlace(w.Tensor, leader[i].Tensor, share)
	}
}

// Copy sets each tensor to its counterpart in a model of the same build.
func (weights Weights) Copy(s *cgo.Scope, source Weights) {
	for i, w := range weights {
		s.CopyInPlace(w.Tensor, source[i].Tensor)
	}
}

// Free releases the tensors sooner than the garbage collector would.
func (weights Weights) Free() {
	for _, w := range weights {
		w.Tensor.Free()
	}
}
