package frugal

import (
	"math"

	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/seed"
)

// model is a network with its weights.
type model struct {
	layers  nn.Sequential
	weights nn.Weights
}

func (m model) apply(s *cgo.Scope, rows cgo.Tensor) cgo.Tensor {
	return m.layers.Forward(nn.Pass{Scope: s}, nn.Signal{Rows: rows}).Rows
}

// newPerceptron builds two layers on top of a state. The name seeds the weights.
func newPerceptron(s *cgo.Scope, cfg *Config, name string, outputs int) model {
	b := &nn.Builder{Scope: s, Rand: seed.New(cfg.Seed, name, 0)}
	layers := nn.Sequential{b.Linear("fc1", cfg.blocks(), cfg.Hidden, true), nn.ReLU{}, b.Linear("fc2", cfg.Hidden, outputs, true)}
	return model{layers, b.Weights}
}

// newActor builds the network that gives each block a logit.
func newActor(s *cgo.Scope, cfg *Config) model { return newPerceptron(s, cfg, "actor", cfg.blocks()) }

// newCritic builds a network that gives each block a value.
func newCritic(s *cgo.Scope, cfg *Config, name string) model {
	knots := *cfg.CriticKnots
	if knots == 0 {
		return newPerceptron(s, cfg, name, cfg.blocks())
	}
	critic := newPerceptron(s, cfg, name, knots)
	basis := cgo.From(s, knotBasis(knots, cfg.blocks()), knots, cfg.blocks())
	critic.layers = append(critic.layers, interpolation{s.Keep(s.Cast(basis, s.Exact))})
	return critic
}

// interpolation spreads values at the knots over the blocks.
type interpolation struct{ basis cgo.Tensor }

func (i interpolation) Forward(p nn.Pass, x nn.Signal) nn.Signal {
	return nn.Signal{Rows: p.MatMul(x.Rows, i.basis)}
}

// knotBasis returns the [knots, blocks] matrix of linear interpolation. Knots are even on a logarithmic scale: every
// trace has early blocks, and few have late ones.
func knotBasis(knots, blocks int) []float32 {
	const evenBlocks = 8 // up to about here, the scale is close to linear
	basis := make([]float32, knots*blocks)
	for block := range blocks {
		place := float64(knots-1) * math.Log1p(float64(block)/evenBlocks) / math.Log1p(float64(blocks)/evenBlocks)
		knot, beyond := math.Modf(place)
		basis[int(knot)*blocks+block], basis[(int(knot)+1)*blocks+block] = float32(1-beyond), float32(beyond)
	}
	return basis
}
