// Package supervised is the one training loop: it fits any network to traces and their sites, and runs it.
package supervised

import (
	"context"
	"errors"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/seed"
)

// Input turns a batch of traces into what a network reads.
type Input func(s *cgo.Scope, traces dataset.Set) nn.Signal

// Design describes a classifier: how traces become its input, and its layers.
type Design struct {
	Input  Input
	Layers func(b *nn.Builder, classes int) nn.Sequential
	// ReadsTimes says that Input needs more than directions.
	ReadsTimes bool
	// Chunk, if set, is how many traces a core classifies at a time. Small networks want more than the usual.
	Chunk int
}

// Network is a Design with weights, and a site for each output.
type Network struct {
	Labels
	Engine  cgo.Engine
	Weights nn.Weights

	design Design
	layers nn.Sequential
}

// New builds a network with fresh weights.
func New(engine cgo.Engine, design Design, sites []string, seedValue uint64) (*Network, error) {
	if len(sites) == 0 {
		return nil, errors.New("a classifier needs at least one site")
	}
	n := &Network{Engine: engine, Labels: NewLabels(sites), design: design}
	return n, engine.Run(func(s *cgo.Scope) {
		b := &nn.Builder{Scope: s, Rand: seed.New(seedValue, "weights", 0)}
		n.layers = design.Layers(b, len(sites))
		n.Weights = b.Weights
	})
}

// ReadsTimes reports whether the network needs traces with times.
func (n *Network) ReadsTimes() bool { return n.design.ReadsTimes }

// Clone returns a network with a copy of the weights.
func (n *Network) Clone() (*Network, error) {
	clone, err := New(n.Engine, n.design, n.Sites, 0)
	if err != nil {
		return nil, err
	}
	return clone, n.Engine.Run(func(s *cgo.Scope) { clone.Weights.Copy(s, n.Weights) })
}

// Forward returns the network's outputs for a batch.
func (n *Network) Forward(p nn.Pass, batch dataset.Set) cgo.Tensor {
	return n.layers.Forward(p, n.design.Input(p.Scope, batch)).Rows
}

// Loss computes what a training step lowers.
type Loss func(p nn.Pass, n *Network, batch dataset.Set) cgo.Tensor

// CrossEntropy returns the usual loss of a classifier, with the given label smoothing.
func CrossEntropy(smoothing float64) Loss {
	return func(p nn.Pass, n *Network, batch dataset.Set) cgo.Tensor {
		classes, err := n.Classes(batch)
		p.Check(err)
		return p.CrossEntropy(n.Forward(p, batch), p.Indices(classes), smoothing)
	}
}

// Logits classifies traces with the weights as they are now.
func (n *Network) Logits(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	snapshot, err := n.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Free()
	return snapshot.Logits(ctx, traces)
}
