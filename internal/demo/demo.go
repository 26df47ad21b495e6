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
)

// Short traces and small batches keep the whole run near a minute on two cores.
const (
	visits, testShare      = 50, 0.3
	meanCells, inputLength = 600, 1500
	epochs, batch          = 20, 32
)

// Options sizes a run.
type Options struct {
	// Sites is 20 by default.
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
	sites := cmp.Or(options.Sites, 20)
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

	result, overhead := Result{Sites: sites, TestTraces: len(test)}, trained.Agent.Overhead()
	var fixed *attacks.Model
	for _, defense := range []defenses.Defense{defenses.None{}, trained.Agent, defenses.Random{Overhead: overhead}, defenses.Dump{Overhead: overhead}} {
		options.Logger.Info("training an attacker", "against", defense.Name())
		retrained, err := attacks.Train(ctx, attacks.Config{
			Attack: "df", Data: training, Defense: defense, InputLength: inputLength, Epochs: epochs, Batch: batch,
			Seed: options.Seed, Compute: options.Compute,
		})
		if err != nil {
			return Result{}, err
		}
		if !retrained.Report().Learned {
			options.Logger.Warn("the attack did not learn, so its accuracy says nothing about the defence", "against", defense.Name())
		}
		fixed = cmp.Or(fixed, retrained) // the first has seen no defence
		defended, costs, err := defenses.Apply(ctx, defense, test, defenses.Draw{Seed: options.Seed, Threads: options.Compute.Threads})
		if err != nil {
			return Result{}, err
		}
		row := Row{Name: defense.Name(), Costs: costs}
		for accuracy, attacker := range map[*float64]*attacks.Model{&row.FixedAccuracy: fixed, &row.RetrainedAccuracy: retrained} {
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
