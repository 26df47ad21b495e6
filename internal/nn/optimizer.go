package nn

import (
	"fmt"

	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/numeric"
)

// Method is a rule for turning gradients into steps.
type Method int

// The methods, with PyTorch's constants.
const (
	Adam Method = iota
	Adamax
	RMSprop
)

const (
	beta1            = 0.9
	beta2            = 0.999
	rmsDecay         = 0.99
	optimizerEpsilon = 1e-8
)

// Optimizer lowers a loss by moving a model's trainable weights.
type Optimizer struct {
	// Rate may be changed between steps.
	Rate float64
	// Steps counts the updates so far. With State, it is all that a checkpoint needs.
	Steps int
	State Weights

	method                 Method
	weights, first, second []cgo.Tensor
}

// NewOptimizer returns an optimiser for the trainable ones among weights.
func NewOptimizer(s *cgo.Scope, method Method, rate float64, weights Weights) *Optimizer {
	o := &Optimizer{Rate: rate, method: method, weights: weights.Trainable()}
	moment := func(w Weight, suffix string) cgo.Tensor {
		zeros := s.Keep(s.Zeros(s.Exact, w.Tensor.Shape()...))
		o.State = append(o.State, Weight{Name: w.Name + suffix, Tensor: zeros})
		return zeros
	}
	for _, w := range weights {
		if w.Trainable {
			o.first, o.second = append(o.first, moment(w, ".moment1")), append(o.second, moment(w, ".moment2"))
		}
	}
	return o
}

// Step takes one step against the gradient of loss, and returns the loss before it. It frees the tensors that loss makes.
func (o *Optimizer) Step(s *cgo.Scope, loss func() cgo.Tensor) (value float64) {
	s.Temporary(func() {
		result, grads := s.Differentiate(loss, o.weights)
		if value = result.Item(); !numeric.Finite(value) {
			s.Check(fmt.Errorf("training diverged: the loss is %v; lower the learning rate", value))
		}
		for i := range grads {
			grads[i] = s.Contiguous(grads[i])
		}
		o.Steps++
		step := cgo.Step{
			Weights: o.weights, Grads: grads, First: o.first, Second: o.second,
			Rate: o.Rate, Beta1: beta1, Beta2: beta2, Epsilon: optimizerEpsilon,
		}
		switch o.method {
		case Adam:
			s.Adam(step, o.Steps)
		case Adamax:
			s.Adamax(step, o.Steps)
		case RMSprop:
			step.Beta2 = rmsDecay
			s.RMSprop(step)
		}
	})
	return value
}
