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
// When ctx is cancelled, Train returns an error that wraps ctx's and, if pre-training is done, saves cfg.Checkpoint.
// Called again with the same config, it goes on from there to the very result that an unbroken run would have had.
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
	for {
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
		if r.checkpoint.Due() {
			if err := r.save(); err != nil {
				return err
			}
		}
	}
}

// period takes every trace U steps on, scores the steps, fine-tunes the classifier, and updates the policy.
func (r *run) period(ctx context.Context) error {
	// No action depends on a reward, so all U steps can come first and be scored in one batch.
	steps, err := r.act(seed.New(r.cfg.Seed, "act", r.Report.Steps))
	if err != nil {
		return err
	}
	r.Report.Steps += len(steps)

	// The classifiers and the learner share nothing, so they work side by side; the learner replays earlier periods.
	fixedSlots := int(*r.cfg.FixedShare * float64(len(r.Slots)))
	byFixed, byAdapted := steps[:fixedSlots*r.cfg.TuneEvery], steps[fixedSlots*r.cfg.TuneEvery:]
	var lanes errgroup.Group
	lanes.SetLimit(r.agent.engine.Threads)
	lanes.Go(func() error { return errors.Join(score(ctx, r.env, byAdapted), r.adapt(steps)) })
	lanes.Go(r.learn)
	lanes.Go(func() error { return score(ctx, r.fixed, byFixed[:len(byFixed)/2]) }) // in halves, to even out two cores
	lanes.Go(func() error { return score(ctx, r.fixed, byFixed[len(byFixed)/2:]) })
	if err := lanes.Wait(); err != nil {
		return err
	}

	for i, step := range steps {
		// A step's reward is where the next one starts from, so no trace is scored twice.
		slot := &r.Slots[i/r.cfg.TuneEvery]
		if !step.first {
			step.RewardBefore = slot.Reward
		}
		slot.Reward = step.Reward
		if i >= len(byFixed) {
			r.Recent.Reward.add(step.Reward, 1)
		}
		if err := r.learner.Remember(step.Transition); err != nil {
			return err
		}
	}
	return nil
}

// step is a transition, and whether it is the first of its episode.
type step struct {
	Transition
	first bool
}

// act steps each slot's episode U times, and replaces those that end. The steps come slot by slot, without rewards.
func (r *run) act(random *rand.Rand) ([]step, error) {
	rounds, timed := r.cfg.TuneEvery, r.env.classifier.ReadsTimes()
	steps := make([]step, len(r.episodes)*rounds)
	for round := range rounds {
		for i := range r.episodes {
			if r.episodes[i] == nil || r.episodes[i].Done() {
				r.startEpisode(i)
				steps[i*rounds+round].first = true
			}
			r.episodes[i].random = random
		}
		actions, err := r.agent.Act(r.episodes, Sample)
		if err != nil {
			return nil, err
		}
		for i, episode := range r.episodes {
			t := &steps[i*rounds+round]
			t.Before, t.Remaining = episode.observe(r.cfg.InputLength, timed), episode.Remaining()
			t.Action = episode.Apply(actions[i])
			r.Inserted += t.Remaining - episode.Remaining()
			t.After, t.Remaining = episode.observe(r.cfg.InputLength, timed), episode.Remaining()
		}
	}
	return steps, nil
}

// score fills in each step's reward and, for an episode's first, that of the undefended trace.
func score(ctx context.Context, env *Env, steps []step) error {
	var traces dataset.Set
	var destinations []*float64
	for i := range steps {
		t := &steps[i]
		if t.first {
			traces, destinations = append(traces, t.Before), append(destinations, &t.RewardBefore)
		}
		traces, destinations = append(traces, t.After), append(destinations, &t.Reward)
	}
	rewards, err := env.Rewards(ctx, traces)
	for i, reward := range rewards {
		*destinations[i] = reward
	}
	return err
}

// adapt fine-tunes the classifier on the period's defended traces.
func (r *run) adapt(steps []step) error {
	defended := make(dataset.Set, len(steps))
	for i := range steps {
		defended[i] = steps[i].After // not the whole step, whose reward another lane may be writing
	}
	loss, used, err := r.env.Adapt(defended)
	r.Report.TunedTraces += used
	r.Recent.TuneLoss.add(loss, used)
	return err
}

// learn makes the updates that the steps so far have earned.
func (r *run) learn() error {
	r.learner.Anneal(float64(r.Inserted) / float64(r.budget))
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
