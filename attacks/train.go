package attacks

import (
	"context"
	"math"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// Report says how a model was trained.
type Report struct {
	// RetrainedAgainst names the defence that the trainer applied to the traces. It is empty for a fixed attacker.
	RetrainedAgainst string `json:"retrained_against"`
	TrainingTraces   int    `json:"training_traces"`
	ValidationTraces int    `json:"validation_traces"`
	// Learned is false when the model does no better than naming the commonest site. A low accuracy from such a run
	// says nothing about a defence.
	Learned bool `json:"learned"`
	// History has the fields Epochs, Best and TracesPerSecond.
	supervised.History
}

// Train fits an attack to cfg.Data.
func Train(ctx context.Context, cfg Config) (*Model, error) {
	if err := cfg.resolve(); err != nil {
		return nil, err
	}
	training, validation, err := supervised.Split(cfg.Data, *cfg.Validation, cfg.Seed)
	if err != nil {
		return nil, err
	}
	network, err := build(cfg, cfg.Data.Sites())
	if err != nil {
		return nil, err
	}
	// Epoch e draws copy e. Copy 0, which callers get by default for their test traces, stays unseen.
	observe := func(ctx context.Context, traces dataset.Set, copyNumber int) (dataset.Set, error) {
		if cfg.Defense == nil {
			return traces, nil
		}
		draw := defenses.Draw{Seed: cfg.Seed, Copy: copyNumber, Threads: cfg.Compute.Threads}
		defended, _, err := defenses.Apply(ctx, cfg.Defense, traces, draw)
		return defended, err
	}
	if validation, err = observe(ctx, validation, 1); err != nil {
		return nil, err
	}
	history, err := network.Fit(ctx, supervised.Plan{
		Training:   func(ctx context.Context, epoch int) (dataset.Set, error) { return observe(ctx, training, epoch) },
		Validation: validation, Epochs: cfg.Epochs, Batch: cfg.Batch, Method: networks[cfg.Attack].method, Rate: cfg.Rate,
		Seed: cfg.Seed, Progress: cfg.Progress,
	})
	if err != nil {
		return nil, err
	}
	report := Report{TrainingTraces: len(training), ValidationTraces: len(validation), History: history}
	report.Learned = beatsGuessing(history.Best, training, len(validation))
	if cfg.Defense != nil {
		report.RetrainedAgainst = cfg.Defense.Name()
	}
	return newModel(network, cfg, report)
}

// beatsGuessing compares an epoch with a classifier that knows only how common each site is.
func beatsGuessing(best Epoch, training dataset.Set, validationTraces int) bool {
	var chance, entropy float64
	for _, traces := range training.BySite() {
		share := float64(len(traces)) / float64(len(training))
		chance, entropy = max(chance, share), entropy-share*math.Log(share)
	}
	if validationTraces == 0 {
		return best.Loss < 0.9*entropy
	}
	// Three standard errors, since the best of many epochs is lucky too. A perfect score passes on any number of traces.
	return best.ValidationAccuracy >= min(1, chance+3*math.Sqrt(chance*(1-chance)/float64(validationTraces)))
}
