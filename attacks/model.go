package attacks

import (
	"context"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/supervised"
)

type networkHolder = supervised.Holder

// Model is a trained attack. It never changes, and is safe for concurrent use.
type Model struct {
	networkHolder
	snapshot supervised.Snapshot
	config   Config
	report   Report
}

func newModel(network *supervised.Network, cfg Config, report Report) (*Model, error) {
	snapshot, err := network.Snapshot()
	if err != nil {
		return nil, err
	}
	cfg.Data, cfg.Defense, cfg.Progress = nil, nil, nil
	return &Model{supervised.Hold(network), snapshot, cfg, report}, nil
}

// Untrained returns the model that Train would start from: random weights, and an output for each site of cfg.Data.
func Untrained(cfg Config) (*Model, error) {
	if err := cfg.resolve(); err != nil {
		return nil, err
	}
	network, err := build(cfg, cfg.Data.Sites())
	if err != nil {
		return nil, err
	}
	return newModel(network, cfg, Report{})
}

// Name returns the attack's name.
func (m *Model) Name() string { return m.config.Attack }

// Sites returns the model's labels, in the order of its logits.
func (m *Model) Sites() []string { return slices.Clone(supervised.In(m).Sites) }

// Report says how the model was trained.
func (m *Model) Report() Report { return m.report }

// Logits returns one row per trace, with one value per site. The traces' own sites play no part.
func (m *Model) Logits(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	if err := traces.Validate(); err != nil {
		return nil, err
	}
	return m.snapshot.Logits(ctx, traces)
}

// Result is a model's closed-world score on a set of traces.
type Result struct {
	// Accuracy is Correct over Traces.
	Accuracy float64 `json:"accuracy"`
	Correct  int     `json:"correct"`
	Traces   int     `json:"traces"`
	// FailedLoads counts those of Traces with under dataset.MinCells real cells, which AccuracyWithoutFailed leaves out.
	FailedLoads           int     `json:"failed_loads"`
	AccuracyWithoutFailed float64 `json:"accuracy_without_failed"`
	// OtherSites counts the traces of sites that the model was not trained on. They are not among Traces: the model
	// cannot get them right, and counting them as misses would flatter a defence.
	OtherSites int `json:"other_sites"`
	// Logits has a row for every trace given, in order.
	Logits [][]float32 `json:"-"`
}

// Test classifies traces and compares the answers with their sites.
func (m *Model) Test(ctx context.Context, traces dataset.Set) (Result, error) {
	logits, err := m.Logits(ctx, traces)
	if err != nil {
		return Result{}, err
	}
	network := supervised.In(m)
	result, correctFailed := Result{Logits: logits}, 0
	for i, trace := range traces {
		class, known := network.Class(trace.Site)
		if !known {
			result.OtherSites++
			continue
		}
		hit := 0
		if supervised.Guess(logits[i]) == class {
			hit = 1
		}
		result.Traces, result.Correct = result.Traces+1, result.Correct+hit
		if defenses.RealCells(trace) < dataset.MinCells { // padding must not move a trace in or out of this count
			result.FailedLoads, correctFailed = result.FailedLoads+1, correctFailed+hit
		}
	}
	if result.Traces == 0 {
		return Result{}, fmt.Errorf("none of the %d traces is of a site that the model knows, such as %q", len(traces), network.Sites[0])
	}
	result.Accuracy = float64(result.Correct) / float64(result.Traces)
	result.AccuracyWithoutFailed = float64(result.Correct-correctFailed) / float64(max(result.Traces-result.FailedLoads, 1))
	return result, nil
}
