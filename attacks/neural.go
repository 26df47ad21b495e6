package attacks

import (
	"context"
	"maps"

	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/seed"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// neural is the learner that is one network. Its Logits and Embed are the snapshot's.
type neural struct {
	supervised.Snapshot
	cfg  *Config
	plan supervised.Plan
}

// newNeural builds a network. Part names it, if it is one of several.
func newNeural(cfg *Config, part string, design supervised.Design, sites []string) (*neural, error) {
	engine, err := cgo.NewEngine(cfg.Compute)
	if err != nil {
		return nil, err
	}
	design.ReadsTimes = cfg.needsTimes()
	network, err := supervised.New(engine, design, sites, seed.New(cfg.Seed, part, 0).Uint64())
	if err != nil {
		return nil, err
	}
	return &neural{cfg: cfg, plan: supervised.Plan{
		Part: part, Network: network, Batch: cfg.Batch, Method: recipes[cfg.Attack].method, Rate: cfg.Rate,
	}}, nil
}

func (n *neural) fit(ctx context.Context, task Task) (supervised.History, error) {
	return fitNetworks(ctx, task.course(n.cfg.epochs(len(task.training))), n)
}

// fitNetworks trains networks on the same draws, and readies them for inference.
func fitNetworks(ctx context.Context, course supervised.Course, networks ...*neural) (supervised.History, error) {
	plans := make([]supervised.Plan, len(networks))
	for i, n := range networks {
		plans[i] = n.plan
	}
	history, err := supervised.Fit(ctx, course, plans...)
	for _, n := range networks {
		if err == nil {
			err = n.freeze()
		}
	}
	return history, err
}

func (n *neural) freeze() (err error) {
	n.Snapshot, err = n.plan.Network.Snapshot()
	return err
}

// classifying returns the network, whose outputs are the logits.
func (n *neural) classifying() *supervised.Network { return n.plan.Network }

// weights have their names in a file.
func (n *neural) weights() nn.Weights {
	if n.plan.Part == "" {
		return n.plan.Network.Weights
	}
	return n.plan.Network.Weights.Under(n.plan.Part + ".")
}

func (n *neural) store(file *modelfile.File) error {
	return n.plan.Network.Engine.Run(func(s *cgo.Scope) { maps.Copy(file.Tensors, n.weights().Export(s)) })
}

func (n *neural) restore(file modelfile.File) error {
	if err := n.weights().Load(n.plan.Network.Engine, file.Tensors); err != nil {
		return err
	}
	return n.freeze()
}
