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
	for _, layer := range layers {
		x = layer.Forward(p, x)
	}
	return x
}

// ReLU is the activation max(x, 0).
type ReLU struct{}

// Forward implements Layer.
func (ReLU) Forward(p Pass, x Signal) Signal {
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
	rows, out := x.layout.pack(m.Window)
	return Signal{p.MaxPool(gather(p.Scope, x.Rows, rows), m.Kernel, m.stride()), out}
}

// Flatten turns each sequence into one row, channel by channel as in PyTorch.
type Flatten struct{}

// Forward implements Layer.
func (Flatten) Forward(p Pass, x Signal) Signal {
	traces, length := x.layout.traces(), x.layout.length
	rows := make([]int32, 0, traces*length)
	for i := range traces {
		rows = x.layout.appendRows(rows, i, 0, length)
	}
	byPosition := p.Reshape(gather(p.Scope, x.Rows, rows), traces, length, -1)
	return Signal{Rows: p.Reshape(p.Permute(byPosition, 0, 2, 1), traces, -1)}
}

// Regroup joins or splits the rows of a batch without a layout, so that each has Width values.
type Regroup struct{ Width int }

// Forward implements Layer.
func (r Regroup) Forward(p Pass, x Signal) Signal {
	return Signal{Rows: p.Reshape(x.Rows, -1, r.Width)}
}
