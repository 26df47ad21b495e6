package cgo

// Sigmoid returns 1/(1 + e⁻ᵗ).
func (s *Scope) Sigmoid(t Tensor) Tensor { return s.call("sigmoid", t) }

// Power returns t to the given power.
func (s *Scope) Power(t Tensor, exponent float64) Tensor {
	return s.call("pow.Tensor_Scalar", t, exponent)
}

// Positive returns 1 where t is above zero and 0 elsewhere, as a constant of t's type.
func (s *Scope) Positive(t Tensor) Tensor { return s.Cast(s.call("gt.Scalar", t, 0), t.DType()) }

// Constant returns t's values, through which no gradient flows.
func (s *Scope) Constant(t Tensor) Tensor { return s.call("detach", t) }

// Identity returns the identity matrix of the given size.
func (s *Scope) Identity(size int) Tensor { return s.call("eye", size, s.Exact, nil, s.device) }
