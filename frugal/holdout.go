package frugal

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/parallel"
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
	if r.holdout = r.cfg.Holdout; len(r.holdout) == 0 {
		candidates := slices.DeleteFunc(outside, dataset.Trace.Failed)
		if len(candidates) < minHoldout {
			candidates = r.pool
		}
		r.holdout = choose(candidates, maxHoldout, seed.New(r.cfg.Seed, "holdout", 0))
	}
	// Names say little: arrays number their rows afresh. Times tell apart two loads whose directions happen to be equal.
	pool := r.pool.BySite()
	seen := func(held dataset.Trace) bool {
		return slices.ContainsFunc(pool[held.Site], func(t dataset.Trace) bool {
			return slices.Equal(t.Directions, held.Directions) && slices.Equal(t.Times, held.Times)
		})
	}
	r.Report.HoldoutTraces, r.Report.HoldoutUnseen = len(r.holdout), !slices.ContainsFunc(r.holdout, seen)
}

// recordCurve adds a point to the curve if one is due, and concludes the report if the run is over.
// It changes nothing when it fails, so a cancelled measurement is simply made again on resuming.
func (r *run) recordCurve(ctx context.Context) error {
	defer r.tick()
	due := min(r.Inserted*curvePoints/r.budget, curvePoints) + 1
	if due <= r.CurveMarks {
		return nil
	}
	policy, err := r.measure(ctx, r.agent.at)
	if err != nil {
		return err
	}
	if r.Inserted >= r.budget {
		if err := r.conclude(ctx, policy); err != nil {
			return err
		}
	}
	p := CurvePoint{r.Report.Steps, r.Recent.Reward.value(), policy.MeanReward, r.Recent.TuneLoss.value(), r.Recent.losses()}
	r.Report.Curve, r.CurveMarks, r.Recent = append(r.Report.Curve, p), due, recent{}
	p.log(r.cfg.Logger)
	return nil
}

// conclude sets the policy's rewards beside those of its controls.
func (r *run) conclude(ctx context.Context, policy measurement) (err error) {
	initial := *r.agent
	if err := r.agent.run(func(s *cgo.Scope) { initial.actor = newActor(s, &r.cfg) }); err != nil {
		return err
	}
	var untrained, random, dump measurement
	for result, control := range map[*measurement]defenseAt{
		&untrained: initial.at,
		&random:    func(overhead float64) defenses.Defense { return defenses.Random{Overhead: overhead} },
		&dump:      func(overhead float64) defenses.Defense { return defenses.Dump{Overhead: overhead} },
	} {
		if *result, err = r.measure(ctx, control); err != nil {
			return err
		}
	}
	report := &r.Report
	report.Policy, report.Untrained, report.Random, report.Dump = policy.MeanReward, untrained.MeanReward, random.MeanReward, dump.MeanReward
	report.Learned = report.ClassifierLearned && policy.beats(untrained) && policy.beats(random)
	return nil
}

// defenseAt returns a defence with the given budget.
type defenseAt func(overhead float64) defenses.Defense

// measurement is a defence's rewards on the holdout.
type measurement struct {
	MeanReward
	// perTrace holds the terms of Fixed.Step.
	perTrace []float64
}

// beats reports whether m is higher than other by two standard errors, trace for trace.
func (m measurement) beats(other measurement) bool {
	gains := floats.SubTo(make([]float64, len(m.perTrace)), m.perTrace, other.perTrace)
	mean, deviation := stat.MeanStdDev(gains, nil)
	return mean > 2*stat.StdErr(deviation, float64(len(gains)))
}

// measure runs a defence on the holdout. Scoring every step would cost more than training, so each trace is scored at
// its end and at one stage in each half of its episode. The stages are spread evenly, and the same for every defence.
func (r *run) measure(ctx context.Context, defense defenseAt) (m measurement, err error) {
	draw := defenses.Draw{Seed: r.cfg.Seed, Threads: r.cfg.Compute.Threads}
	parts := make([]dataset.Set, 1+stages)
	if err := parallel.For(ctx, len(parts), draw.Threads, func(part int) (err error) {
		traces, overhead := r.holdout, r.cfg.Overhead
		if stage := part - 1; stage >= 0 {
			traces, overhead = nil, overhead*(float64(stage)+0.5)/stages
			for i := stage % (stages / 2); i < len(r.holdout); i += stages / 2 {
				traces = append(traces, r.holdout[i])
			}
		}
		parts[part], err = defense(overhead).Defend(ctx, traces, draw)
		return err
	}); err != nil {
		return m, err
	}
	defended := slices.Concat(parts...)
	for mean, env := range map[*EpisodeReward]*Env{&m.Fixed: r.fixed, &m.Adapted: r.env} {
		rewards, err := env.Rewards(ctx, defended)
		if err != nil {
			return m, err
		}
		n := len(r.holdout)
		final, early, late := rewards[:n], rewards[n:2*n], rewards[2*n:]
		floats.Add(early, late)
		floats.Scale(0.5, early)
		mean.Final, mean.Step = stat.Mean(final, nil), stat.Mean(early, nil)
		if env == r.fixed {
			m.perTrace = early
		}
	}
	return m, nil
}
