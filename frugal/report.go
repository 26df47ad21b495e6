package frugal

import "log/slog"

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
	// ClassifierAccuracy is that of the pre-trained classifier on undefended validation traces, if there are any.
	ClassifierAccuracy float64 `json:"classifier_accuracy,omitzero"`
	ClassifierLearned  bool    `json:"classifier_learned"`

	Curve []CurvePoint `json:"curve"`
	// HoldoutTraces is the size of the holdout. HoldoutUnseen is false if the policy trained on any of them.
	HoldoutTraces int  `json:"holdout_traces"`
	HoldoutUnseen bool `json:"holdout_unseen"`
	// The rewards of the trained policy and its controls, on the holdout.
	Policy    MeanReward `json:"policy_reward"`
	Untrained MeanReward `json:"untrained_reward"`
	Random    MeanReward `json:"random_reward"`
	Dump      MeanReward `json:"dump_reward"`
	// Learned is false if the classifier did not learn the sites, or if the policy does not earn more per step from the
	// pre-trained classifier than an untrained policy and random places do, by two standard errors.
	Learned bool `json:"learned"`
}

// MeanReward is a defence's reward, averaged over traces, from each of the two classifiers.
type MeanReward struct {
	// Fixed is from the pre-trained classifier, which has seen no defended trace and so favours no defence.
	Fixed EpisodeReward `json:"fixed"`
	// Adapted is from the classifier that was fine-tuned on the agent's traces, and on no control's.
	Adapted EpisodeReward `json:"adapted"`
}

// EpisodeReward holds two views of an episode.
type EpisodeReward struct {
	// Step is the mean over its steps, which is what the agent maximises. Final is that of the fully defended trace.
	Step  float64 `json:"step"`
	Final float64 `json:"final"`
}

// CurvePoint is one point of the learning curve. Its rewards and losses in training are means since the point before,
// and zero if there were none.
type CurvePoint struct {
	Steps int `json:"steps"`
	// Reward is per step of training, in the episodes that the fine-tuned classifier rewards.
	Reward float64 `json:"reward,omitzero"`
	// Holdout is for the policy as it then was.
	Holdout MeanReward `json:"holdout_reward"`
	// TuneLoss is the classifier's cross-entropy in fine-tuning.
	TuneLoss float64 `json:"tune_loss,omitzero"`
	Losses
}

func (p CurvePoint) log(logger *slog.Logger) {
	attrs := []any{"steps", p.Steps, "holdout_reward", p.Holdout.Fixed.Step}
	if p.Losses != (Losses{}) {
		attrs = append(attrs, "critic1", p.Critic1, "critic2", p.Critic2, "actor", p.Actor, "temperature", p.Temperature,
			"alpha", p.Alpha, "entropy", p.Entropy)
	}
	if p.TuneLoss != 0 {
		attrs = append(attrs, "tune", p.TuneLoss, "tuned_reward", p.Reward)
	}
	logger.Info("policy", attrs...)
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
