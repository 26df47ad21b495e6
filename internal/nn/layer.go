package nn

import (
	"math/rand/v2"

	"github.com/frugal-wf/frugal/internal/cgo"
)

// Pass is one trip through a network.
type Pass struct {
	*cgo.Scope
	// Rand draws the dropout masks of a training pass. It is nil for inference.
	Rand *rand.Rand
	// Warmup is 1 for a new network's first training pass, 2 for its second, and so on; 0 for a trained network.
	Warmup int
}

func (p Pass) training() bool { return p.Rand != nil }

// Layer is a step of a network. It may overwrite its input's rows.
type Layer interface {
	Forward(p Pass, x Signal) Signal
}

// Sequential applies layers in order.
type Sequential []Layer

// Forward implements Layer.
func (layers Sequential) Forward(p Pass, x Signal) Signal {
	step := func(i int) cgo.Tensor {
		x = layers[i].Forward(p, x)
		return x.Rows
	}
	if !p.Recording() {
		p.Chain(len(layers), step)
		return x
	}
	for i := range layers { // the backward pass needs what each layer made
		step(i)
	}
	return x
}

// ReLU is the activation max(x, 0).
type ReLU struct{}

// Forward implements Layer.
func (ReLU) Forward(p Pass, x Signal) Signal {
	if x.layout == nil && p.Recording() { // the rows may be a view, whose gradient libtorch would have to copy
		return x.with(p.ReLU(x.Rows))
	}
	p.ReLUInPlace(x.Rows)
	return x
}

// ELU is the activation x above zero and eˣ − 1 below.
type ELU struct{}

// Forward implements Layer.
func (ELU) Forward(p Pass, x Signal) Signal {
	p.ELUInPlace(x.Rows)
	return x
}

// Widen makes the layers after it compute at full precision. Logits need it: bfloat16 has under three digits.
type Widen struct{}

// Forward implements Layer.
func (Widen) Forward(p Pass, x Signal) Signal { return x.with(p.Cast(x.Rows, p.Exact)) }

// MaxPool keeps each channel's maximum over a window. Its padding counts as zeros.
type MaxPool struct{ Window }

// Forward implements Layer.
func (m MaxPool) Forward(p Pass, x Signal) Signal {
	if x.padded > 0 {
		return m.padded(p.Scope, x)
	}
	rows, pass, out := x.layout.arrange(m.Window)
	return Signal{Rows: p.MaxPool(gather(p.Scope, x.Rows, rows), pass.Kernel, pass.stride()), layout: out}
}

// Flatten turns each sequence into one row, channel by channel as in PyTorch.
type Flatten struct{}

// Forward implements Layer.
func (Flatten) Forward(p Pass, x Signal) Signal {
	sequences := x.dense(p.Scope)
	return Signal{Rows: p.Reshape(p.Permute(sequences, 0, 2, 1), sequences.Shape()[0], -1)}
}

// Average turns each sequence into its mean row. It leaves rows that are not sequences as they are.
type Average struct{}

// Forward implements Layer.
func (Average) Forward(p Pass, x Signal) Signal {
	if x.layout == nil && x.padded == 0 {
		return x
	}
	sequences := x.dense(p.Scope)
	return Signal{Rows: p.Scale(p.Sum(sequences, 1), 1/float64(sequences.Shape()[1]))}
}

// Peak turns each sequence into its highest value in each channel.
type Peak struct{}

// Forward implements Layer.
func (Peak) Forward(p Pass, x Signal) Signal { return Signal{Rows: p.Max(x.dense(p.Scope), 1)} }

// Regroup joins or splits the rows of a batch without a layout, so that each has Width values.
type Regroup struct{ Width int }

// Forward implements Layer.
func (r Regroup) Forward(p Pass, x Signal) Signal {
	return Signal{Rows: p.Reshape(x.Rows, -1, r.Width)}
}
