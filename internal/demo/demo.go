// Package demo runs the main job from end to end, on synthetic sites.
package demo

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/frugal"
	"github.com/frugal-wf/frugal/internal/parallel"
)

// Short traces and small batches keep the whole run near a minute on two cores.
const (
	visits, testShare      = 50, 0.3
	meanCells, inputLength = 600, 1500
	epochs, batch          = 20, 32
)

// Options sizes a run.
type Options struct {
	// Sites is 16 by default.
	Sites   int
	Seed    uint64
	Compute frugal.Compute
	Logger  *slog.Logger
}

// Result has one row for no defence, one for FRUGAL and one for each control.
type Result struct {
	Sites      int   `json:"sites"`
	TestTraces int   `json:"test_traces"`
	Defenses   []Row `json:"defenses"`
}

// Row is one defence against DF, on unseen loads.
type Row struct {
	Name string `json:"name"`
	defenses.Costs
	// FixedAccuracy is that of an attacker trained on undefended traces; RetrainedAccuracy, on this defence's.
	FixedAccuracy     float64 `json:"fixed_accuracy"`
	RetrainedAccuracy float64 `json:"retrained_accuracy"`
}

// Run trains FRUGAL, then attacks it and its controls.
func Run(ctx context.Context, options Options) (Result, error) {
	sites := cmp.Or(options.Sites, 16)
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: sites, Visits: visits, MeanCells: meanCells, Seed: options.Seed})
	parts, err := traces.Split(options.Seed, 1-testShare, testShare)
	if err != nil {
		return Result{}, err
	}
	training, test := parts[0], parts[1]

	options.Logger.Info("training FRUGAL", "traces", len(training))
	trained, err := frugal.Train(ctx, frugal.Config{
		Data: training, InputLength: inputLength, ClassifierEpochs: epochs, ClassifierBatch: batch, Passes: 3,
		Seed: options.Seed, Compute: options.Compute,
	})
	if err != nil {
		return Result{}, err
	}

	if !trained.Report.Learned {
		options.Logger.Warn("in so short a run, the policy did not come to do clearly better than random places")
	}

	overhead := trained.Agent.Overhead()
	compared := []defenses.Defense{defenses.None{}, trained.Agent, defenses.Random{Overhead: overhead}, defenses.Dump{Overhead: overhead}}
	attackers, err := retrain(ctx, options, training, compared)
	if err != nil {
		return Result{}, err
	}
	result, fixed := Result{Sites: sites, TestTraces: len(test)}, attackers[0] // the first has seen no defence
	for i, defense := range compared {
		defended, costs, err := defenses.Apply(ctx, defense, test, defenses.Draw{Seed: options.Seed, Threads: options.Compute.Threads})
		if err != nil {
			return Result{}, err
		}
		row := Row{Name: defense.Name(), Costs: costs}
		for accuracy, attacker := range map[*float64]*attacks.Model{&row.FixedAccuracy: fixed, &row.RetrainedAccuracy: attackers[i]} {
			score, err := attacker.Test(ctx, defended)
			if err != nil {
				return Result{}, err
			}
			*accuracy = score.Accuracy
		}
		result.Defenses = append(result.Defenses, row)
	}
	return result, nil
}

// retrain trains an attacker against each defence. Networks this small are quicker side by side than on several cores each.
func retrain(ctx context.Context, options Options, training dataset.Set, against []defenses.Defense) ([]*attacks.Model, error) {
	attackers, compute := make([]*attacks.Model, len(against)), options.Compute
	compute.Threads = max(parallel.Threads(compute.Threads)/len(against), 1)
	return attackers, parallel.For(ctx, len(against), options.Compute.Threads, func(i int) (err error) {
		options.Logger.Info("training an attacker", "against", against[i].Name())
		attackers[i], err = attacks.Train(ctx, attacks.Config{
			Attack: "df", Data: training, Defense: against[i], InputLength: inputLength, Epochs: epochs, Batch: batch,
			Seed: options.Seed, Compute: compute,
		})
		if err == nil && !attackers[i].Report().Learned {
			options.Logger.Warn("the attack did not learn, so its accuracy says nothing about the defence", "against", against[i].Name())
		}
		return err
	})
}
