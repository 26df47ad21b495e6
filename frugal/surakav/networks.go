package surakav

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/online"
)

func forward(layer nn.Layer, p nn.Pass, rows cgo.Tensor) cgo.Tensor {
	return layer.Forward(p, nn.Signal{Rows: rows}).Rows
}

func oneHot(s *cgo.Scope, labels []int64, classes int) cgo.Tensor {
	values := make([]float32, len(labels)*classes)
	for i, label := range labels {
		values[i*classes+int(label)] = 1
	}
	return cgo.From(s, values, len(labels), classes)
}

func encode(s *cgo.Scope, scale online.BurstScale, loads [][]online.Exchange) cgo.Tensor {
	values := make([]float32, 0, len(loads)*scale.Values())
	for _, load := range loads {
		values = scale.Encode(values, load)
	}
	return cgo.From(s, values, len(loads), scale.Values())
}

// generator is online.Generator while it learns.
type generator struct {
	noise, classes int
	scale          online.BurstScale
	// A stage is a linear layer, with its normalisation if it has one. widths has its inputs.
	stages  []nn.Sequential
	widths  []int
	weights nn.Weights
}

func newGenerator(b *nn.Builder, cfg *Config, c *corpus) *generator {
	g := &generator{noise: cfg.Noise, classes: c.classes, scale: c.scale}
	g.widths = []int{cfg.Noise + c.classes, cfg.Width, 2 * cfg.Width, 4 * cfg.Width, c.scale.Values()}
	for i, outputs := range g.widths[1:] {
		stage := nn.Sequential{b.Linear(fmt.Sprint("fc", i), g.widths[i], outputs, true)}
		if i == 1 || i == 2 {
			stage = append(stage, b.BatchNorm(fmt.Sprint("norm", i), outputs))
		}
		g.stages = append(g.stages, stage)
	}
	g.weights = b.Weights
	return g
}

// generate returns the values of one made-up load for each class.
func (g *generator) generate(p nn.Pass, classes []int64, random *rand.Rand) cgo.Tensor {
	noise := make([]float32, len(classes)*g.noise)
	for i := range noise {
		noise[i] = float32(random.NormFloat64())
	}
	x := p.Concat(1, cgo.From(p.Scope, noise, len(classes), g.noise), oneHot(p.Scope, classes, g.classes))
	for i, stage := range g.stages {
		if i > 0 {
			x = forward(nn.ReLU{}, p, x)
		}
		x = forward(stage, p, x)
	}
	values := p.Sigmoid(x)
	return p.Mul(values, g.within(p.Scope, p.Narrow(values, 1, 0, 1)))
}

// within returns 1 for the values that belong to loads of the given lengths, and 0 for those past their ends.
//
// The authors' mask passes no gradient, so their critic can object to a load's length only through the one value that
// states it. Ours passes the gradient of a soft edge.
func (g *generator) within(s *cgo.Scope, lengths cgo.Tensor) cgo.Tensor {
	// The length and the first exchange are always there. Exchange i, from 0, is there if the length rounds to more than i.
	const always = -100
	needed := slices.Repeat([]float32{always}, g.scale.Values())
	for i := 3; i < len(needed); i++ {
		needed[i] = float32((i-1)/2) + 0.5
	}
	room := s.Sub(s.Scale(lengths, float64(g.scale.Exchanges)), cgo.From(s, needed))
	soft := s.Sigmoid(room)
	return s.Add(s.Positive(room), s.Sub(soft, s.Constant(soft)))
}

// export returns the generator in the form that runs without libtorch.
// Outside training a stage is affine, so its answers to zero and to each unit vector are its bias and weights.
func (g *generator) export(s *cgo.Scope) online.Generator {
	exported := online.Generator{Noise: g.noise, Scale: g.scale}
	for i, stage := range g.stages {
		s.Temporary(func() {
			bias := forward(stage, nn.Pass{Scope: s}, s.Zeros(s.Exact, 1, g.widths[i]))
			weights := s.Sub(forward(stage, nn.Pass{Scope: s}, s.Identity(g.widths[i])), bias)
			exported.Layers = append(exported.Layers, online.Layer{Weights: s.ReadFinite(weights), Bias: s.ReadFinite(bias)})
		})
	}
	return exported
}

// critic scores loads: high for real ones of their class, low for made-up ones.
type critic struct {
	layers  []nn.Affine
	dropout *nn.Dropout
	// matrices holds each layer's weight, of shape [outputs, inputs].
	matrices []cgo.Tensor
	weights  nn.Weights
	classes  int
}

func newCritic(b *nn.Builder, cfg *Config, c *corpus) *critic {
	cr := &critic{dropout: nn.NewDropout(0.2), classes: c.classes}
	widths := []int{c.scale.Values() + c.classes, 4 * cfg.Width, 2 * cfg.Width, cfg.Width, 1}
	for i, outputs := range widths[1:] {
		weight := len(b.Weights)
		cr.layers = append(cr.layers, b.Linear(fmt.Sprint("fc", i), widths[i], outputs, true))
		cr.matrices = append(cr.matrices, b.Weights[weight].Tensor)
	}
	cr.weights = b.Weights
	return cr
}

// score returns a column of scores, and the factors by which the leaky ReLUs and dropout scaled each hidden layer.
func (c *critic) score(p nn.Pass, values cgo.Tensor, classes []int64) (scores cgo.Tensor, gates []cgo.Tensor) {
	const leak = 0.2
	x := forward(c.layers[0], p, p.Concat(1, values, oneHot(p.Scope, classes, c.classes)))
	for _, layer := range c.layers[1:] {
		gate := forward(c.dropout, p, p.Shift(p.Scale(p.Positive(x), 1-leak), leak))
		x, gates = forward(layer, p, p.Mul(x, gate)), append(gates, gate)
	}
	return x, gates
}

// slopes returns the gradient of each score with respect to its load's values. It is written out, so that the penalty
// on it can be differentiated like any other loss.
func (c *critic) slopes(s *cgo.Scope, gates []cgo.Tensor) cgo.Tensor {
	slope := c.matrices[len(gates)]
	for i, gate := range slices.Backward(gates) {
		slope = s.MatMul(s.Mul(slope, gate), c.matrices[i])
	}
	return s.Narrow(slope, 1, 0, slope.Shape()[1]-c.classes)
}

// observer names the class of a load. It learns from real loads, and then stays as it is.
type observer struct {
	layers  nn.Sequential
	weights nn.Weights
}

func newObserver(b *nn.Builder, cfg *Config, c *corpus) *observer {
	hidden := 4 * cfg.Width
	layers := nn.Sequential{
		b.Linear("fc0", c.scale.Values(), hidden, true), nn.ReLU{}, nn.NewDropout(0.2), b.Linear("fc1", hidden, c.classes, true),
	}
	return &observer{layers, b.Weights}
}
