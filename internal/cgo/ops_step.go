package cgo

import (
	"math"
	"slices"
)

// Step is one update of a model. Each method treats all its tensors at once, which on a GPU saves a launch for each.
type Step struct {
	// All tensors are contiguous. First and Second are the gradients' running moments. Grads may be overwritten.
	Weights, Grads, First, Second []Tensor
	Rate, Beta1, Beta2, Epsilon   float64
}

// Adam takes the step by Adam's rule. Steps are numbered from 1.
func (s *Scope) Adam(step Step, number int) {
	numbers := slices.Repeat([]Tensor{s.call("full", []int{}, number, Float32, nil, s.device)}, len(step.Weights))
	s.do("_fused_adam_", step.Weights, step.Grads, step.First, step.Second, []Tensor{}, numbers,
		step.Rate, step.Beta1, step.Beta2, 0.0, step.Epsilon, false, false)
}

// Adamax takes the step by Adamax's rule. Steps are numbered from 1.
func (s *Scope) Adamax(step Step, number int) {
	s.do("_foreach_lerp_.Scalar", step.First, step.Grads, 1-step.Beta1)
	s.do("_foreach_mul_.Scalar", step.Second, step.Beta2)
	s.do("_foreach_abs_", step.Grads)
	s.do("_foreach_add_.Scalar", step.Grads, step.Epsilon)
	s.do("_foreach_maximum_.List", step.Second, step.Grads)
	s.do("_foreach_addcdiv_.Scalar", step.Weights, step.First, step.Second, -step.Rate/(1-math.Pow(step.Beta1, float64(number))))
}

// RMSprop takes the step by RMSprop's rule, which decays by Beta2. It has no first moment, and uses First as scratch.
func (s *Scope) RMSprop(step Step) {
	s.do("_foreach_mul_.Scalar", step.Second, step.Beta2)
	s.do("_foreach_addcmul_.Scalar", step.Second, step.Grads, step.Grads, 1-step.Beta2)
	s.do("_foreach_copy_", step.First, step.Second)
	s.do("_foreach_sqrt_", step.First)
	s.do("_foreach_add_.Scalar", step.First, step.Epsilon)
	s.do("_foreach_addcdiv_.Scalar", step.Weights, step.Grads, step.First, -step.Rate)
}
