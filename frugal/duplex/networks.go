package duplex

import (
	"fmt"

	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/pacing"
	"github.com/frugal-wf/frugal/online"
)

// perceptron is linear layers with ReLU between them.
type perceptron struct {
	layers nn.Sequential
	inputs int
}

func newPerceptron(b *nn.Builder, name string, widths ...int) perceptron {
	p := perceptron{inputs: widths[0]}
	for i, outputs := range widths[1:] {
		if i > 0 {
			p.layers = append(p.layers, nn.ReLU{})
		}
		p.layers = append(p.layers, b.Linear(fmt.Sprint(name, i), widths[i], outputs, true))
	}
	return p
}

func (p perceptron) forward(s *cgo.Scope, rows cgo.Tensor) cgo.Tensor {
	return p.layers.Forward(nn.Pass{Scope: s}, nn.Signal{Rows: rows}).Rows
}

// apply takes the inputs row by row.
func (p perceptron) apply(s *cgo.Scope, inputs []float32) cgo.Tensor {
	return p.forward(s, cgo.From(s, inputs, len(inputs)/p.inputs, p.inputs))
}

// actor is one end's policy while it learns.
type actor struct {
	perceptron
	weights   nn.Weights
	optimizer *nn.Optimizer
}

// newActor starts with outputs of zero, which are the rule of thumb of [pacing.Pacer.Weigh].
func newActor(b *nn.Builder, width int) actor {
	network := newPerceptron(b, "fc", pacing.Features, width, width, pacing.Outputs)
	for _, w := range b.Weights[len(b.Weights)-2:] {
		b.Scope.ScaleInPlace(b.Scope.Constant(w.Tensor), 0)
	}
	return actor{network, b.Weights, nn.NewOptimizer(b.Scope, nn.Adam, 0, b.Weights)}
}

// improve takes a step of policy gradient, from turns that have been weighed.
func (a actor) improve(s *cgo.Scope, batches []batch, end int) {
	a.optimizer.Step(s, func() cgo.Tensor {
		loss := s.Scale(s.Mean(a.weights[0].Tensor), 0) // an end may have had no turn
		for i := range batches {
			if t := &batches[i].turns[end]; len(t.places) > 0 {
				gain := s.MatMul(s.Reshape(a.apply(s, t.features), -1), cgo.From(s, t.gradients))
				loss = s.Sub(loss, s.Scale(gain, 1.0/(batchLoads*draws)))
			}
		}
		return loss
	})
}

// export returns the network in the form that runs without libtorch.
func (a actor) export(s *cgo.Scope) (layers []online.Layer) {
	for i := 0; i < len(a.weights); i += 2 {
		weights := s.Contiguous(s.Permute(a.weights[i].Tensor, 1, 0))
		layers = append(layers, online.Layer{Weights: s.ReadFinite(weights), Bias: s.ReadFinite(a.weights[i+1].Tensor)})
	}
	return layers
}
