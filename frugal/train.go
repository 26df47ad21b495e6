package frugal

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/seed"
)

// Result is what Train made.
type Result struct {
	Agent *Agent
	// Env holds the classifier as fine-tuning left it.
	Env    *Env
	Report Report
}

// Train runs the whole method on cfg.Data: it pre-trains the classifier and the encoder, selects Goodsample, and trains
// the policy against the classifier as that adapts.
//
// When ctx is cancelled, Train saves cfg.Checkpoint and returns an error that wraps ctx's. Called again with the same
// config, it goes on from there to the very result that an unbroken run would have had.
func Train(ctx context.Context, cfg Config) (*Result, error) {
	r, err := newRun(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if err := r.trainPolicy(ctx); err != nil {
		return nil, err
	}
	return &Result{r.agent, r.env, r.Report}, nil
}

// trainPolicy is the paper's Algorithm 1, over many traces at once.
func (r *run) trainPolicy(ctx context.Context) error {
	r.clock = time.Now()
	for saved := time.Now(); ; {
		finished := r.Inserted >= r.budget
		if err := r.recordCurve(ctx); err != nil && ctx.Err() == nil {
			return err
		}
		if ctx.Err() != nil {
			return errors.Join(fmt.Errorf("stopped after %d steps: %w", r.Report.Steps, ctx.Err()), r.save())
		}
		if finished {
			return nil
		}
		// A period is short, and is never cut in two: a checkpoint holds whole periods.
		if err := r.period(context.WithoutCancel(ctx)); err != nil {
			return err
		}
		r.cfg.Progress(Progress{"policy", min(r.Inserted, r.budget), r.budget})
		if time.Since(saved) >= r.cfg.CheckpointEvery {
			if err := r.save(); err != nil {
				return err
			}
			saved = time.Now()
		}
	}
}

// period takes every trace U steps on, scores the steps, fine-tunes the classifier, and updates the policy.
func (r *run) period(ctx context.Context) error {
	// Act. No action depends on a reward, so all U steps can come first and be scored in one batch.
	transitions, err := r.act(seed.New(r.cfg.Seed, "act", r.Report.Steps))
	if err != nil {
		return err
	}
	defended := make(dataset.Set, len(transitions))
	for i, t := range transitions {
		defended[i] = t.After
	}
	r.Report.Steps += len(transitions)

	// The classifier and the learner share nothing, so they work side by side; the learner replays earlier periods.
	var rewards []float64
	var both errgroup.Group
	both.SetLimit(r.agent.engine.Threads)
	both.Go(func() (err error) {
		if rewards, err = r.env.Rewards(ctx, defended); err != nil {
			return err
		}
		loss, used, err := r.env.Adapt(defended)
		r.Report.TunedTraces += used
		r.Recent.TuneLoss.add(loss, used)
		return err
	})
	both.Go(r.learn)
	if err := both.Wait(); err != nil {
		return err
	}

	for i, t := range transitions {
		t.Reward = rewards[i]
		r.Recent.Reward.add(t.Reward, 1)
		if err := r.learner.Remember(t); err != nil {
			return err
		}
	}
	return nil
}

// act steps each episode U times, and replaces those that end. The transitions lack their rewards.
func (r *run) act(random *rand.Rand) ([]Transition, error) {
	transitions := make([]Transition, 0, r.cfg.TuneEvery*len(r.episodes))
	for range r.cfg.TuneEvery {
		for i := range r.episodes {
			if r.episodes[i] == nil || r.episodes[i].Done() {
				r.startEpisode(i)
			}
			r.episodes[i].random = random
		}
		actions, err := r.agent.Act(r.episodes, Explore)
		if err != nil {
			return nil, err
		}
		for i, episode := range r.episodes {
			before := episode.Observed()
			applied := episode.Apply(actions[i])
			r.Inserted += episode.Len() - before.Len()
			transitions = append(transitions, Transition{Before: before, After: episode.Observed(), Action: applied, Done: episode.Done()})
		}
	}
	return transitions, nil
}

// learn makes the updates that the steps so far have earned.
func (r *run) learn() error {
	for r.learner.Ready() && r.learner.Updates()*r.cfg.StepsPerUpdate < r.Report.Steps {
		losses, err := r.learner.Update()
		if err != nil {
			return err
		}
		r.Recent.addLosses(losses)
	}
	r.Report.Updates = r.learner.Updates()
	return nil
}
