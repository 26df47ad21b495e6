package frugal

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/seed"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// Reward scores a defended trace from the classifier's log-probabilities and the index of the true site.
type Reward func(logProbabilities []float64, site int) float64

// CLUB returns the paper's reward: one trace's share of the CLUB bound on mutual information, negated.
//
//	r = −log f(y|x) + ε·(1/M)·Σ_{j≠y} log f(j|x)
//
// It is a level, not a change since the last step, and the divisor is M although the sum has M − 1 terms.
func CLUB(epsilon float64) Reward {
	return func(logs []float64, site int) float64 {
		return -logs[site] + epsilon*(floats.Sum(logs)-logs[site])/float64(len(logs))
	}
}

// Env rewards defended traces by how little they tell a classifier, and keeps that classifier up to date.
// It is not safe for concurrent use.
type Env struct {
	// Reward is CLUB with the config's Epsilon, until you replace it.
	Reward Reward

	config     Config
	classifier *supervised.Network
	optimizer  *nn.Optimizer
}

// PretrainClassifier trains cfg.Classifier on the undefended cfg.Data. The artifact reuses the attacker that it then
// reports on; ours shares no weights with any attacker, not even through the seed.
func PretrainClassifier(ctx context.Context, cfg Config) (*attacks.Model, error) {
	if err := cfg.Resolve(); err != nil {
		return nil, err
	}
	return attacks.Train(ctx, cfg.classifier())
}

func (cfg *Config) classifier() attacks.Config {
	variant := ""
	if cfg.Classifier == "tf" { // the reward needs logits that can be fine-tuned, so the artifact drops TF's neighbours
		variant = "artifact"
	}
	return attacks.Config{
		Data: cfg.Data, Attack: cfg.Classifier, Variant: variant, InputLength: cfg.InputLength,
		Epochs: cfg.ClassifierEpochs, Batch: cfg.ClassifierBatch, Rate: cfg.ClassifierRate, Validation: cfg.Validation,
		Seed: seed.New(cfg.Seed, "classifier", 0).Uint64(), Compute: cfg.Compute, Progress: cfg.reportEpochs("classifier"),
	}
}

// NewEnv returns an environment around its own copy of a pre-trained classifier. cfg.Data is not needed.
func NewEnv(classifier *attacks.Model, cfg Config) (*Env, error) {
	if err := cfg.Resolve(); err != nil {
		return nil, err
	}
	network, err := networkOf(classifier)
	if err == nil {
		network, err = network.Clone()
	}
	if err != nil {
		return nil, err
	}
	env := &Env{Reward: CLUB(*cfg.Epsilon), config: cfg.withoutData(), classifier: network}
	return env, network.Engine.Run(func(s *cgo.Scope) {
		env.optimizer = nn.NewOptimizer(s, nn.Adam, cfg.TuneRate, network.Weights)
	})
}

func networkOf(classifier *attacks.Model) (*supervised.Network, error) {
	if classifier == nil {
		return nil, errors.New("no classifier was given")
	}
	if network := supervised.In(classifier); network != nil {
		return network, nil
	}
	return nil, fmt.Errorf("attack %s cannot be the classifier: its logits are not one network's outputs", classifier.Name())
}

// Rewards scores each trace once, with the classifier in inference mode.
func (e *Env) Rewards(ctx context.Context, traces dataset.Set) ([]float64, error) {
	verdicts, err := e.classifier.Judge(ctx, traces)
	if err != nil {
		return nil, err
	}
	rewards := make([]float64, len(verdicts))
	for i, verdict := range verdicts {
		rewards[i] = e.Reward(verdict.LogProbabilities, verdict.Class)
	}
	return rewards, nil
}

// Adapt is Dynamic Feature Elimination: one step of fine-tuning on a random TuneShare of the defended traces, so that
// the reward follows what they still give away. Pass traces of many sites. It returns the cross-entropy, and the number
// of traces learned from, which is zero if there are too few to normalise.
func (e *Env) Adapt(traces dataset.Set) (loss float64, used int, err error) {
	if *e.config.TuneShare == 0 || len(traces) < 2 {
		return 0, 0, nil
	}
	random := seed.New(e.config.Seed, "adapt", e.optimizer.Steps)
	batch := choose(traces, max(int(math.Ceil(*e.config.TuneShare*float64(len(traces)))), 2), random)
	if err := batch.Validate(); err != nil {
		return 0, 0, err
	}
	err = e.classifier.Engine.Run(func(s *cgo.Scope) {
		loss = e.optimizer.Step(s, func() cgo.Tensor {
			return supervised.CrossEntropy(0)(nn.Pass{Scope: s, Rand: random}, e.classifier, batch)
		})
	})
	return loss, len(batch), err
}
