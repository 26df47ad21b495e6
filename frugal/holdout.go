package frugal

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/seed"
)

const (
	// curvePoints is how many times a run measures itself, after once at the start.
	curvePoints = 10
	// The holdout that a run picks for itself is small enough to cost a tenth of its time.
	minHoldout, maxHoldout = 50, 192
	// stages is the number of points along an episode at which the mean reward per step is sampled.
	stages = 8
)

// chooseHoldout takes the caller's, or else a sample of the traces outside Goodsample.
func (r *run) chooseHoldout(outside dataset.Set) {
	r.holdout, r.Report.HoldoutUnseen = r.cfg.Holdout, true
	if len(r.holdout) == 0 {
		candidates := slices.DeleteFunc(outside, dataset.Trace.Failed)
		if len(candidates) < minHoldout {
			candidates, r.Report.HoldoutUnseen = r.pool, false
		}
		r.holdout = choose(candidates, maxHoldout, seed.New(r.cfg.Seed, "holdout", 0))
	}
	r.Report.HoldoutTraces = len(r.holdout)
}

// recordCurve adds a point to the curve if one is due, and concludes the report if the run is over.
// It changes nothing when it fails, so a cancelled measurement is simply made again on resuming.
func (r *run) recordCurve(ctx context.Context) error {
	defer r.tick()
	due := min(r.Inserted*curvePoints/r.budget, curvePoints) + 1
	if due <= r.CurveMarks {
		return nil
	}
	holdout, err := r.meanReward(ctx, r.agent.at)
	if err != nil {
		return err
	}
	if r.Inserted >= r.budget {
		if err := r.conclude(ctx, holdout); err != nil {
			return err
		}
	}
	p := CurvePoint{r.Report.Steps, r.Recent.Reward.value(), holdout, r.Recent.TuneLoss.value(), r.Recent.losses()}
	r.Report.Curve, r.CurveMarks, r.Recent = append(r.Report.Curve, p), due, recent{}
	r.cfg.Logger.Info("policy", "steps", p.Steps, "reward", p.Reward, "holdout_reward", holdout.Fixed.Step,
		"critic1", p.Critic1, "critic2", p.Critic2, "actor", p.Actor, "temperature", p.Temperature, "alpha", p.Alpha,
		"entropy", p.Entropy, "tune", p.TuneLoss)
	return nil
}

// conclude sets the policy's rewards beside those of its controls.
func (r *run) conclude(ctx context.Context, policy MeanReward) (err error) {
	untrained := *r.agent
	if err := r.agent.run(func(s *cgo.Scope) { untrained.actor = newActor(s, &r.cfg) }); err != nil {
		return err
	}
	report := r.Report
	for reward, control := range map[*MeanReward]defenseAt{
		&report.Untrained: untrained.at,
		&report.Random:    func(overhead float64) defenses.Defense { return defenses.Random{Overhead: overhead} },
		&report.Dump:      func(overhead float64) defenses.Defense { return defenses.Dump{Overhead: overhead} },
	} {
		if *reward, err = r.meanReward(ctx, control); err != nil {
			return err
		}
	}
	report.Policy = policy
	report.Learned = report.ClassifierLearned && policy.Fixed.Step > max(report.Untrained.Fixed.Step, report.Random.Fixed.Step)
	r.Report = report
	return nil
}

// defenseAt returns a defence with the given budget.
type defenseAt func(overhead float64) defenses.Defense

// meanReward measures a defence on the holdout. Scoring every step would cost more than training, so each trace is
// scored at its end and at one stage on the way; the stages are spread evenly, and are the same for every defence.
func (r *run) meanReward(ctx context.Context, defense defenseAt) (mean MeanReward, err error) {
	draw := defenses.Draw{Seed: r.cfg.Seed, Threads: r.cfg.Compute.Threads}
	defended, err := defense(r.cfg.Overhead).Defend(ctx, r.holdout, draw)
	if err != nil {
		return mean, err
	}
	for stage := range stages {
		var traces dataset.Set
		for i := stage; i < len(r.holdout); i += stages {
			traces = append(traces, r.holdout[i])
		}
		partly, err := defense(r.cfg.Overhead*(float64(stage)+0.5)/stages).Defend(ctx, traces, draw)
		if err != nil {
			return mean, err
		}
		defended = append(defended, partly...)
	}
	for reward, env := range map[*EpisodeReward]*Env{&mean.Fixed: r.fixed, &mean.Adapted: r.env} {
		rewards, err := env.Rewards(ctx, defended)
		if err != nil {
			return mean, err
		}
		reward.Final, reward.Step = stat.Mean(rewards[:len(r.holdout)], nil), stat.Mean(rewards[len(r.holdout):], nil)
	}
	return mean, nil
}
