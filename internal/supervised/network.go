// Package supervised is the one training loop: it fits any network to traces and their sites, and runs it.
package supervised

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/seed"
)

// chunkTraces is how many traces a core classifies at a time: enough to share work, few enough to stay in cache.
const chunkTraces = 40

// Design describes a classifier: how traces become its input, and its layers.
type Design struct {
	Input  func(s *cgo.Scope, traces dataset.Set) nn.Signal
	Layers func(b *nn.Builder, classes int) nn.Sequential
}

// Network is a Design with weights, and a site for each output.
type Network struct {
	Engine  cgo.Engine
	Sites   []string
	Weights nn.Weights

	design  Design
	layers  nn.Sequential
	classOf map[string]int
}

// New builds a network with fresh weights.
func New(engine cgo.Engine, design Design, sites []string, seedValue uint64) (*Network, error) {
	if len(sites) == 0 {
		return nil, errors.New("a classifier needs at least one site")
	}
	n := &Network{Engine: engine, Sites: sites, design: design, classOf: map[string]int{}}
	for class, site := range sites {
		n.classOf[site] = class
	}
	return n, engine.Run(func(s *cgo.Scope) {
		b := &nn.Builder{Scope: s, Rand: seed.New(seedValue, "weights", 0)}
		n.layers = design.Layers(b, len(sites))
		n.Weights = b.Weights
	})
}

// Clone returns a network with a copy of the weights.
func (n *Network) Clone() (*Network, error) {
	clone, err := New(n.Engine, n.design, n.Sites, 0)
	if err != nil {
		return nil, err
	}
	return clone, n.Engine.Run(func(s *cgo.Scope) { clone.Weights.Copy(s, n.Weights) })
}

// Class returns the output that belongs to a site.
func (n *Network) Class(site string) (class int, known bool) {
	class, known = n.classOf[site]
	return class, known
}

// Classes returns the output that belongs to each trace's site.
func (n *Network) Classes(traces dataset.Set) ([]int64, error) {
	classes := make([]int64, len(traces))
	for i, trace := range traces {
		class, known := n.Class(trace.Site)
		if !known {
			return nil, fmt.Errorf("trace %q is of site %q, which is not among the model's %d sites", trace.Name, trace.Site, len(n.Sites))
		}
		classes[i] = int64(class)
	}
	return classes, nil
}

// Learn takes one optimiser step on the cross-entropy of a batch, and returns that loss.
func (n *Network) Learn(p nn.Pass, optimizer *nn.Optimizer, batch dataset.Set) float64 {
	s := p.Scope
	classes, err := n.Classes(batch)
	s.Check(err)
	return optimizer.Step(s, func() cgo.Tensor {
		logits := n.layers.Forward(p, n.design.Input(s, batch))
		return s.CrossEntropy(logits.Rows, cgo.From(s, classes), 0)
	})
}

// Snapshot is a network as it was at one moment, ready for inference. It is safe for concurrent use.
type Snapshot struct {
	network *Network
	frozen  *nn.Frozen
}

// Snapshot copies the network for inference.
func (n *Network) Snapshot() (Snapshot, error) {
	snapshot := Snapshot{network: n}
	err := n.Engine.WithThreads(1).Run(func(s *cgo.Scope) { snapshot.frozen = n.layers.Freeze(s) })
	return snapshot, err
}

// Free releases the copy sooner than the garbage collector would.
func (snapshot Snapshot) Free() { snapshot.frozen.Free() }

// Logits returns one row per trace, with one value per site.
func (snapshot Snapshot) Logits(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	n := snapshot.network
	logits := make([][]float32, len(traces))
	chunks := slices.Collect(slices.Chunk(traces, chunkTraces))
	err := n.Engine.Each(ctx, len(chunks), func(s *cgo.Scope, i int) {
		values := s.ReadFinite(snapshot.frozen.Apply(s, n.design.Input(s, chunks[i])))
		copy(logits[i*chunkTraces:], slices.Collect(slices.Chunk(values, len(n.Sites))))
	})
	if err != nil {
		return nil, err
	}
	return logits, nil
}
