package nn

import "github.com/frugal-wf/frugal/internal/cgo"

// Frozen is a copy of a network for inference alone: normalisations are folded into the layers before them, and
// weights are in the form that they will be used in. Several scopes may use it at once.
type Frozen struct {
	layers  Sequential
	tensors []cgo.Tensor
}

// Freeze copies the network as it is now. Free the copy when it is out of date.
func (layers Sequential) Freeze(s *cgo.Scope) *Frozen {
	frozen := &Frozen{}
	frozen.layers = frozen.copy(s, layers, s.Fast)
	return frozen
}

func (f *Frozen) copy(s *cgo.Scope, layers Sequential, dtype cgo.DType) (copied Sequential) {
	layers = layers.flattened()
	for i := 0; i < len(layers); i++ {
		s.Temporary(func() {
			layer := layers[i]
			if twin, is := layer.(TwinConv); is {
				layer = twin.flat(s)
			}
			switch l := layer.(type) {
			case Affine:
				if i+1 < len(layers) {
					if bn, follows := layers[i+1].(BatchNorm); follows {
						l = l.folding(s, bn.running)
						i++
					}
				}
				dtype := dtype
				if l.readsOneChannel() {
					dtype = s.Exact
				}
				l.weight, l.bias = f.keep(s, l.weight, dtype), f.keep(s, l.bias, dtype)
				if l.window != nil && tilesPay(s, *l.window, l.weight) {
					l.spread = f.keep(s, s.Contiguous(spreadWeight(s, l.weight)), dtype)
				}
				layer = l
			case BatchNorm:
				for _, t := range []*cgo.Tensor{&l.running.Mean, &l.running.Variance, &l.running.Scale, &l.running.Offset} {
					*t = f.keep(s, *t, s.Exact)
				}
				layer = l
			case Residual:
				layer = Residual{f.copy(s, l.Main, dtype), f.copy(s, l.Shortcut, dtype)}
			case Branches:
				branches := make(Branches, len(l))
				for b := range l {
					branches[b] = f.copy(s, l[b], dtype)
				}
				layer = branches
			case Widen:
				dtype = s.Exact
			case *Dropout:
				return
			}
			copied = append(copied, layer)
		})
	}
	return copied
}

func (layers Sequential) flattened() (flat Sequential) {
	for _, layer := range layers {
		if inner, nested := layer.(Sequential); nested {
			flat = append(flat, inner.flattened()...)
		} else {
			flat = append(flat, layer)
		}
	}
	return flat
}

func (f *Frozen) keep(s *cgo.Scope, t cgo.Tensor, dtype cgo.DType) cgo.Tensor {
	if t.Present() {
		t = s.Keep(s.CopyAs(t, dtype))
		f.tensors = append(f.tensors, t)
	}
	return t
}

// folding returns the one layer that equals a followed by n.
func (a Affine) folding(s *cgo.Scope, n cgo.Normalization) Affine {
	shape := a.weight.Shape()
	gain := s.Mul(n.Scale, s.InverseSqrt(s.Shift(n.Variance, n.Epsilon)))
	channels := gain.Shape()[0]
	lanes := shape[0] / channels
	centred := s.Repeat(s.Scale(n.Mean, -1), lanes)
	if a.bias.Present() {
		centred = s.Add(centred, s.Reshape(a.bias, lanes, channels))
	}
	a.weight = s.Reshape(s.Mul(s.Reshape(a.weight, lanes, channels, -1), s.Reshape(gain, -1, 1)), shape...)
	a.bias = s.Reshape(s.MulAdd(centred, gain, n.Offset), -1)
	return a
}

// Apply returns the network's output rows.
func (f *Frozen) Apply(s *cgo.Scope, x Signal) cgo.Tensor {
	return f.layers.Forward(Pass{Scope: s}, x).Rows
}

// Embed returns one row per example, of what the layers before the last Widen make of it.
func (f *Frozen) Embed(s *cgo.Scope, x Signal) cgo.Tensor {
	end := len(f.layers)
	for i, layer := range f.layers {
		if _, is := layer.(Widen); is {
			end = i
		}
	}
	return Average{}.Forward(Pass{Scope: s}, f.layers[:end].Forward(Pass{Scope: s}, x)).Rows
}

// Free releases the copied weights. It does nothing on nil.
func (f *Frozen) Free() {
	if f == nil {
		return
	}
	for _, t := range f.tensors {
		t.Free()
	}
}
