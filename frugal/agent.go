package frugal

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/seed"
)

// Agent decides where dummy cells go: a frozen encoder, and the policy on top of it. It is a defenses.Defense that
// sees whole traces. It is safe for concurrent use, except while a Learner updates it.
type Agent struct {
	config         Config
	engine         cgo.Engine
	encoder, actor model
	// A state is (the encoder's output − centre)·gain.
	centre, gain cgo.Tensor
}

// NewAgent pre-trains the encoder on cfg.Data, and returns an agent whose policy has yet to learn.
func NewAgent(ctx context.Context, cfg Config) (*Agent, error) {
	agent, err := newAgent(&cfg)
	if err != nil {
		return nil, err
	}
	pretrained, err := pretrainEncoder(ctx, agent.engine, &cfg)
	if err != nil {
		return nil, err
	}
	return agent, agent.run(func(s *cgo.Scope) {
		agent.encoder.weights.Copy(s, pretrained.Weights)
		if *cfg.StateScale > 0 {
			const enough = 2000
			agent.standardise(s, choose(cfg.Data, enough, seed.New(cfg.Seed, "standardise", 0)))
		}
	})
}

// standardise centres each block's state on its mean over traces, and scales all alike.
func (a *Agent) standardise(s *cgo.Scope, traces dataset.Set) {
	states := a.encode(s, traces)
	s.CopyInPlace(a.centre, s.Scale(s.Sum(states, 0), 1/float64(len(traces))))
	centred := s.Sub(states, a.centre)
	if variance := s.Mean(s.Mul(centred, centred)).Item(); variance > 1e-9 {
		s.ScaleInPlace(a.gain, *a.config.StateScale/math.Sqrt(variance))
	}
}

// choose returns up to count traces, at random and without replacement.
func choose(traces dataset.Set, count int, random *rand.Rand) dataset.Set {
	chosen := make(dataset.Set, min(count, len(traces)))
	for i, index := range random.Perm(len(traces))[:len(chosen)] {
		chosen[i] = traces[index]
	}
	return chosen
}

// newAgent resolves cfg, and builds an agent with random weights.
func newAgent(cfg *Config) (*Agent, error) {
	if err := cfg.Resolve(); err != nil {
		return nil, err
	}
	engine, err := cgo.NewEngine(cfg.Compute)
	if err != nil {
		return nil, err
	}
	agent := &Agent{config: cfg.withoutData(), engine: engine}
	return agent, agent.run(func(s *cgo.Scope) {
		b := &nn.Builder{Scope: s, Rand: seed.New(cfg.Seed, "encoder", 0)}
		layers := cfg.encoder().layers(b)
		agent.encoder, agent.actor = model{layers, b.Weights}, newActor(s, cfg)
		agent.centre, agent.gain = b.Statistic("centre", nn.Constant(0), cfg.blocks()), b.Statistic("gain", nn.Constant(1), 1)
	})
}

// run does work on one core. The agent's networks are too small to gain from more.
func (a *Agent) run(work func(*cgo.Scope)) error { return a.engine.WithThreads(1).Run(work) }

func (a *Agent) weights() nn.Weights {
	scaling := nn.Weights{{Name: "state.centre", Tensor: a.centre}, {Name: "state.gain", Tensor: a.gain}}
	return slices.Concat(a.encoder.weights.Under("encoder."), scaling, a.actor.weights.Under("actor."))
}

// Overhead returns the budget that the agent was trained for, and defends with.
func (a *Agent) Overhead() float64 { return a.config.Overhead }

// States returns the encoder's view of each trace, one value per block: the input for a policy of your own.
func (a *Agent) States(traces dataset.Set) (states [][]float32, err error) {
	if len(traces) == 0 {
		return nil, nil
	}
	err = a.run(func(s *cgo.Scope) { states = a.byTrace(s, a.encode(s, traces)) })
	return states, err
}

func (a *Agent) encode(s *cgo.Scope, traces dataset.Set) cgo.Tensor {
	return s.Only(func() cgo.Tensor {
		return s.Mul(s.Sub(a.encoder.apply(s, a.config.encoder().input(s, traces).Rows), a.centre), a.gain)
	})
}

func (a *Agent) byTrace(s *cgo.Scope, t cgo.Tensor) [][]float32 {
	return slices.Collect(slices.Chunk(s.ReadFinite(t), a.config.blocks()))
}

// forbidden marks the blocks past each trace's end.
func (a *Agent) forbidden(s *cgo.Scope, traces dataset.Set) cgo.Tensor {
	blocks := a.config.blocks()
	mask := slices.Repeat([]bool{true}, len(traces)*blocks)
	for i, trace := range traces {
		clear(mask[i*blocks:][:a.config.allowedBlocks(trace.Len())])
	}
	return cgo.From(s, mask, len(traces), blocks)
}

// logPolicy returns log π(·|s). The artifact masks only when it selects; we mask the logits, so the losses see it too.
func (a *Agent) logPolicy(s *cgo.Scope, states, forbidden cgo.Tensor) cgo.Tensor {
	const never = -1e9 // finite, so that π·log π is 0 there and not NaN
	return s.LogSoftmax(s.Fill(a.actor.apply(s, states), forbidden, never))
}
