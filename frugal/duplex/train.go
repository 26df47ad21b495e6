package duplex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/checkpoint"
	"github.com/frugal-wf/frugal/internal/jobs"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/pacing"
	"github.com/frugal-wf/frugal/internal/seed"
	"github.com/frugal-wf/frugal/online"
)

// Train learns a policy from the undefended traces. One that ends over its budget is returned too; the report says so.
//
// When ctx is cancelled, Train returns an error that wraps ctx's, and saves cfg.Checkpoint. Called again with the same
// traces and config, it goes on from there to the very result that an unbroken run would have had.
func Train(ctx context.Context, traces dataset.Set, cfg Config) (*online.Duplex, Report, error) {
	t, err := newTrainer(traces, cfg)
	if err != nil {
		return nil, Report{}, err
	}
	if _, err := t.checkpoint.Resume(t.restore); err != nil {
		return nil, Report{}, err
	}
	defense, report, err := t.train(ctx, traces)
	if err != nil && errors.Is(err, ctx.Err()) {
		err = errors.Join(fmt.Errorf("stopped after %d updates: %w", t.done, err), t.save())
	}
	return defense, report, err
}

// train makes the updates, and then short extra rounds of them while the simulator finds the costs too high.
func (t *trainer) train(ctx context.Context, traces dataset.Set) (*online.Duplex, Report, error) {
	const extraRounds, roundShare = 5, 40
	for ; ; t.round++ {
		if err := t.updateUntil(ctx, t.cfg.Updates+t.round*max(t.cfg.Updates/roundShare, 1)); err != nil {
			return nil, Report{}, err
		}
		defense, err := t.export()
		if err != nil {
			return nil, Report{}, err
		}
		report := Report{ClassifierAccuracy: t.classifier.accuracy(), Updates: t.done}
		measured, err := report.measure(ctx, defense, traces, &t.cfg)
		if err != nil {
			return nil, Report{}, err
		}
		if report.WithinBudget = t.budget.allows(measured); t.round >= extraRounds || !t.budget.tighten(measured) {
			return defense, report, nil
		}
	}
}

func (t *trainer) updateUntil(ctx context.Context, done int) error {
	for t.done < done && ctx.Err() == nil {
		// An update is short, and is never cut in two: a checkpoint holds whole updates.
		err := t.update(context.WithoutCancel(ctx))
		if err == nil && t.checkpoint.Due() {
			err = t.save()
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// trainer is the state of a run.
type trainer struct {
	cfg    Config
	rules  pacing.Rules
	engine cgo.Engine
	loads  []load

	policy     [ends]actor
	classifier *classifier
	budget     *budget
	batches    [2]batch
	done       int // updates
	round      int // 0 until the first extra one

	checkpoint *checkpoint.File[savedRun]
	dataHash   string
}

func newTrainer(traces dataset.Set, cfg Config) (t *trainer, err error) {
	if err := errors.Join(cfg.Resolve(), online.CheckTimed(traces)); err != nil {
		return nil, err
	}
	t = &trainer{cfg: cfg, checkpoint: checkpoint.New[savedRun](cfg.Checkpoint, checkpointKind, cfg.CheckpointEvery), dataHash: jobs.Digest(traces)}
	if t.rules, err = cfg.pacing(); err != nil {
		return nil, err
	}
	var sites int
	if t.loads, sites, err = loadsOf(traces); err != nil {
		return nil, err
	}
	if t.engine, err = cgo.NewEngine(cfg.Compute); err != nil {
		return nil, err
	}
	t.budget = newBudget(&cfg, t.loads)
	return t, t.engine.Run(func(s *cgo.Scope) {
		builder := func(name string) *nn.Builder { return &nn.Builder{Scope: s, Rand: seed.New(cfg.Seed, name, 0)} }
		t.policy = [ends]actor{newActor(builder("client"), cfg.Width), newActor(builder("bridge"), cfg.Width)}
		t.classifier = newClassifier(builder("classifier"), sites, leakReward(cfg.LeakOrder, sites))
	})
}

// update plays the batches, has the classifier judge them and learn from them, and then moves the policy and the prices.
func (t *trainer) update(ctx context.Context) error {
	const (
		classifierRate = 0.004
		warmUp         = 100 // updates, while the classifier knows nothing
		// A reward for surprising choices keeps an end from settling before the prices have. It is gone halfway.
		curiosity = 0.01
	)
	left := max(1-float64(t.done)/float64(t.cfg.Updates), 0)
	pace := min(0.03+1.2*left, 1)

	if err := t.engine.Each(ctx, len(t.batches), func(s *cgo.Scope, i int) {
		rng := seed.New(t.cfg.Seed, "batch", t.done*len(t.batches)+i)
		t.batches[i].deal(t.loads, t.rules, rng)
		t.batches[i].play(s, t.policy, rng)
	}); err != nil {
		return err
	}
	prices := t.budget.prices()
	if err := t.engine.Run(func(s *cgo.Scope) {
		// The classifier slows down less than the policy, so that it has the last word.
		t.classifier.optimizer.Rate = classifierRate * max(pace, 0.25)
		for i := range t.batches {
			b := &t.batches[i]
			t.classifier.study(s, b)
			b.weigh(prices, curiosity*max(2*left-1, 0))
			for e := range b.episodes {
				t.budget.record(&b.episodes[e])
			}
		}
	}); err != nil {
		return err
	}
	t.done++
	if err := t.engine.Each(ctx, ends, func(s *cgo.Scope, end int) {
		t.policy[end].optimizer.Rate = t.cfg.Rate * pace * min(float64(t.done)/warmUp, 1)
		t.policy[end].improve(s, t.batches[:], end)
	}); err != nil {
		return err
	}
	t.budget.adjust()
	if b := t.budget; t.cfg.Progress != nil {
		t.cfg.Progress(Progress{t.done, t.cfg.Updates, t.classifier.accuracy(),
			defenses.Costs{BandwidthOverhead: b.recent(bandwidth), TimeOverhead: b.recent(overtime), MeanDelaySeconds: b.recent(delay)}})
	}
	return nil
}

func (t *trainer) export() (_ *online.Duplex, err error) {
	policy := online.DuplexPolicy{DuplexRules: t.cfg.Rules}
	if policy.Training, err = json.Marshal(t.cfg); err != nil {
		return nil, err
	}
	if err := t.engine.Run(func(s *cgo.Scope) {
		policy.Client, policy.Bridge = t.policy[client].export(s), t.policy[bridge].export(s)
	}); err != nil {
		return nil, err
	}
	return online.NewDuplex(policy)
}
