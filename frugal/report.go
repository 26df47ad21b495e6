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
	// curvePoints is how many times a run measures itself.
	curvePoints = 10
	// The holdout that a run picks for itself is small enough to cost a few percent of its time.
	minHoldout, maxHoldout = 50, 200
)

// Report says how a run went.
type Report struct {
	// Steps is summed over traces. Updates counts those of the actor and the critics.
	Steps    int `json:"steps"`
	Updates  int `json:"updates"`
	Episodes int `json:"episodes"`
	// TunedTraces counts the defended traces that fine-tuning learned from.
	TunedTraces      int `json:"tuned_traces"`
	GoodsampleTraces int `json:"goodsample_traces"`
	// PolicySeconds is all the time after pre-training, measurements and checkpoints included.
	PolicySeconds float64 `json:"policy_seconds"`
	// ClassifierAccuracy is that of the pre-trained classifier on undefended validation traces.
	ClassifierAccuracy float64 `json:"classifier_accuracy"`
	ClassifierLearned  bool    `json:"classifier_learned"`

	Curve []CurvePoint `json:"curve"`
	// HoldoutTraces is the size of the holdout. HoldoutUnseen is false if it had to come from Goodsample.
	HoldoutTraces int  `json:"holdout_traces"`
	HoldoutUnseen bool `json:"holdout_unseen"`
	// The final rewards of the policy and its controls, on the holdout.
	Policy    MeanReward `json:"policy_reward"`
	Untrained MeanReward `json:"untrained_reward"`
	Random    MeanReward `json:"random_reward"`
	Dump      MeanReward `json:"dump_reward"`
	// Learned is false if the classifier did not learn the sites, or if the policy fools the pre-trained classifier no
	// better than an untrained policy or random places do.
	Learned bool `json:"learned"`
}

// MeanReward is the mean reward of fully defended traces, from each of the two classifiers.
type MeanReward struct {
	// Fixed is from the pre-trained classifier, which has seen no defended trace.
	Fixed float64 `json:"fixed"`
	// Adapted is from the classifier that has been fine-tuned on the agent's traces.
	Adapted float64 `json:"adapted"`
}

// CurvePoint is one point of the learning curve. Its rewards and losses in training are means since the point before.
type CurvePoint struct {
	Steps int `json:"steps"`
	// Reward is per step of training.
	Reward float64 `json:"reward"`
	// Holdout is for the greedy policy as it then was.
	Holdout MeanReward `json:"holdout_reward"`
	// TuneLoss is the classifier's cross-entropy in fine-tuning.
	TuneLoss float64 `json:"tune_loss"`
	Losses
}

// recent sums what has happened since the last point of the curve.
type recent struct {
	Reward, TuneLoss                                     mean
	Critic1, Critic2, Actor, Temperature, Alpha, Entropy mean
}

type mean struct{ Sum, Weight float64 }

func (m *mean) add(value float64, weight int) {
	m.Sum, m.Weight = m.Sum+value*float64(weight), m.Weight+float64(weight)
}

func (m *mean) value() float64 { return m.Sum / max(m.Weight, 1) }

func (r *recent) addLosses(l Losses) {
	r.Critic1.add(l.Critic1, 1)
	r.Critic2.add(l.Critic2, 1)
	r.Actor.add(l.Actor, 1)
	r.Temperature.add(l.Temperature, 1)
	r.Alpha.add(l.Alpha, 1)
	r.Entropy.add(l.Entropy, 1)
}

func (r *recent) losses() Losses {
	return Losses{r.Critic1.value(), r.Critic2.value(), r.Actor.value(), r.Temperature.value(), r.Alpha.value(), r.Entropy.value()}
}

// chooseHoldout takes the caller's, or else a sample of the traces outside Goodsample.
func (r *run) chooseHoldout(outside dataset.Set) {
	r.holdout, r.Report.HoldoutUnseen = r.cfg.Holdout, true
	if len(r.holdout) == 0 {
		candidates := slices.DeleteFunc(outside, dataset.Trace.Failed)
		if len(candidates) < minHoldout {
			candidates, r.Report.HoldoutUnseen = r.pool, false
		}
		order := seed.New(r.cfg.Seed, "holdout", 0).Perm(len(candidates))
		for _, i := range order[:min(len(order), maxHoldout)] {
			r.holdout = append(r.holdout, candidates[i])
		}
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
	holdout, err := r.meanReward(ctx, r.agent)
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
	r.cfg.Logger.Info("policy", "steps", p.Steps, "reward", p.Reward, "holdout_fixed", holdout.Fixed, "holdout_adapted", holdout.Adapted,
		"critic1", p.Critic1, "critic2", p.Critic2, "actor", p.Actor, "temperature", p.Temperature, "alpha", p.Alpha,
		"entropy", p.Entropy, "tune", p.TuneLoss)
	return nil
}

// conclude sets the policy's final reward beside those of its controls.
func (r *run) conclude(ctx context.Context, policy MeanReward) error {
	untrained, err := newAgent(&r.cfg)
	if err != nil {
		return err
	}
	if err := untrained.run(func(s *cgo.Scope) { untrained.encoder.weights.Copy(s, r.agent.encoder.weights) }); err != nil {
		return err
	}
	report := r.Report
	for reward, control := range map[*MeanReward]defenses.Defense{
		&report.Untrained: untrained,
		&report.Random:    defenses.Random{Overhead: r.cfg.Overhead},
		&report.Dump:      defenses.Dump{Overhead: r.cfg.Overhead},
	} {
		if *reward, err = r.meanReward(ctx, control); err != nil {
			return err
		}
	}
	report.Policy = policy
	report.Learned = report.ClassifierLearned && policy.Fixed > max(report.Untrained.Fixed, report.Random.Fixed)
	r.Report = report
	return nil
}

func (r *run) meanReward(ctx context.Context, defense defenses.Defense) (MeanReward, error) {
	defended, err := defense.Defend(ctx, r.holdout, defenses.Draw{Seed: r.cfg.Seed, Threads: r.cfg.Compute.Threads})
	if err != nil {
		return MeanReward{}, err
	}
	fixed, err := r.fixed.Rewards(ctx, defended)
	if err != nil {
		return MeanReward{}, err
	}
	adapted, err := r.env.Rewards(ctx, defended)
	if err != nil {
		return MeanReward{}, err
	}
	return MeanReward{stat.Mean(fixed, nil), stat.Mean(adapted, nil)}, nil
}
