package nn

import "github.com/frugal-wf/frugal/internal/cgo"

// Frozen is a copy of a network for inference alone: normalisations are folded into the layers before them, and
// weights are in the precision that they will be used in. Several scopes may use it at once.
type Frozen struct{ layers []Layer }

// Freeze copies the network as it is now. Free the copy when it is out of date.
func (layers Sequential) Freeze(s *cgo.Scope) *Frozen {
	frozen, dtype := &Frozen{}, s.Fast
	for i := 0; i < len(layers); i++ {
		switch layer := layers[i].(type) {
		case Affine:
			s.Temporary(func() {
				if i+1 < len(layers) {
					if bn, follows := layers[i+1].(BatchNorm); follows {
						layer = layer.folding(s, bn.running)
						i++
					}
				}
				frozen.layers = append(frozen.layers, layer.copy(s, dtype))
			})
		case *Dropout:
		case Widen:
			frozen.layers, dtype = append(frozen.layers, layer), s.Exact
		default:
			frozen.layers = append(frozen.layers, layer)
		}
	}
	return frozen
}

// folding returns the one layer that equals a followed by n.
func (a Affine) folding(s *cgo.Scope, n cgo.Normalization) Affine {
	gain := s.Mul(n.Scale, s.InverseSqrt(s.Shift(n.Variance, n.Epsilon)))
	centred := s.Scale(n.Mean, -1)
	if a.bias.Present() {
		centred = s.Add(centred, a.bias)
	}
	shape := a.weight.Shape()
	a.weight = s.Reshape(s.Mul(s.Reshape(a.weight, shape[0], -1), s.Reshape(gain, -1, 1)), shape...)
	a.bias = s.MulAdd(centred, gain, n.Offset)
	return a
}

func (a Affine) copy(s *cgo.Scope, dtype cgo.DType) Affine {
	a.weight = s.Keep(s.CopyAs(a.weight, dtype))
	if a.bias.Present() {
		a.bias = s.Keep(s.CopyAs(a.bias, dtype))
	}
	return a
}

// Apply returns the network's output rows.
func (f *Frozen) Apply(s *cgo.Scope, x Signal) cgo.Tensor {
	for _, layer := range f.layers {
		s.Only(func() cgo.Tensor {
			x = layer.Forward(Pass{Scope: s}, x)
			return x.Rows
		})
	}
	return x.Rows
}

// Free releases the copied weights. It does nothing on nil.
func (f *Frozen) Free() {
	if f == nil {
		return
	}
	for _, layer := range f.layers {
		if a, owned := layer.(Affine); owned {
			a.weight.Free()
			a.bias.Free()
		}
	}
}
