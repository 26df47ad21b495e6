package attacks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/parallel"
	"github.com/frugal-wf/frugal/internal/settings"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// Compute says where and how arithmetic runs. Its zero value picks the fastest that the machine offers.
//
//	Device    string // "auto", "cpu" or "cuda"
//	Precision string // "auto", which uses bfloat16 on a GPU and on processors that have it, or "float32"
//	Threads   int    // 0 for all cores
type Compute = cgo.Options

// Epoch reports on one network's pass over the training traces: Part, Number, Of, Loss, ValidationAccuracy and ValidationLoss.
type Epoch = supervised.Epoch

// Config says what to train. Only Data is required: a zero field takes the default in its tag, or the attack's own.
type Config struct {
	// Data holds the undefended traces to learn from. Traces of dataset.Unmonitored make it an open world.
	Data dataset.Set `json:"-"`
	// Pretraining, if set, holds the traces from which tf and netclr learn their features. They may be of other sites.
	Pretraining dataset.Set `json:"-"`
	// Defense, if set, retrains the attacker against it: each epoch sees a fresh defended copy of the training traces.
	Defense defenses.Defense `json:"-"`
	// DefenseSpec is saved with the model, as a note of what opened Defense.
	DefenseSpec string `json:"defense_spec,omitempty"`
	// Link is the connection over which a live Defense is simulated.
	Link defenses.Link `json:"link,omitzero"`
	// Custom, if set, is trained in place of a built-in attack.
	Custom Attack `json:"-"`

	Attack         string   `json:"attack" default:"aligned" help:"the attack"`
	Variant        string   `json:"variant,omitempty" oneof:"wflib,original,artifact" help:"whose version of the network: wflib (the default), original or artifact"`
	Input          string   `json:"input,omitempty" oneof:"directions,times,both" help:"what df, awf, tf or varcnn reads: directions, times (signed by direction) or, for varcnn, both (default: the attack's own)"`
	InputLength    int      `json:"input_length,omitempty" range:"500,100000" help:"cells of a trace that the attack reads (default: 5000; 3000 for awf; all for aligned, incoming and kfp)"`
	Epochs         int      `json:"epochs,omitempty" range:"1,100000" help:"passes over the training traces (default: the attack's own, and up to 100 for a small set)"`
	PretrainEpochs int      `json:"pretrain_epochs,omitempty" range:"1,100000" help:"passes of netclr's contrastive pre-training (default: a third of the epochs)"`
	Batch          int      `json:"batch,omitempty" range:"2,4096" help:"traces per step (default: the attack's own)"`
	Rate           float64  `json:"rate,omitempty" range:">0,1" help:"learning rate (default: the attack's own)"`
	Shots          int      `json:"shots,omitempty" range:"1,1000000" help:"labelled training traces per monitored site (default: all)"`
	Neighbours     int      `json:"neighbours,omitempty" range:"1,1000" help:"neighbours that vote in tf (default: the shots, or 10) and that must agree in kfp's open world (default: 3)"`
	Trees          int      `json:"trees,omitempty" range:"1,10000" help:"trees in the forest (default: 1000 for kfp, 200 for aligned and incoming)"`
	Validation     *float64 `json:"validation" default:"0.1" range:"0,0.5" help:"share of the traces held out to pick the best epoch; 0 keeps the last"`

	// Seed fixes the run, on one machine and thread count.
	Seed    uint64  `json:"seed"`
	Compute Compute `json:"-"`
	// Progress, if set, is called after each epoch of each network.
	Progress func(Epoch) `json:"-"`

	// timed says that the traces have times, and imported that the weights came from another program.
	timed, imported bool
}

// maxBatchCells would take DF some 20 GB.
const maxBatchCells = 25_000_000

// Check returns the error that [Train] would give for the settings, so that a caller can find out before long work.
func (cfg Config) Check() error { return cfg.resolve() }

// resolve fills in the defaults and checks the settings.
func (cfg *Config) resolve() error {
	if err := settings.Resolve(cfg); err != nil {
		return err
	}
	if cfg.Custom != nil {
		cfg.Attack = cfg.Custom.Name()
		return nil
	}
	if err := CheckName(cfg.Attack); err != nil {
		return err
	}
	r := recipes[cfg.Attack]
	if err := cfg.checkChoices(r); err != nil {
		return fmt.Errorf("attack %s %w", cfg.Attack, err)
	}
	if r.variants != nil {
		cfg.Variant = cmp.Or(cfg.Variant, r.variants[0])
	}
	if cfg.Variant == artifact { // its networks all read 5,000 directions
		r.input, r.cells = directions, 5000
	}
	cfg.Input, cfg.InputLength = cmp.Or(cfg.Input, r.input), cmp.Or(cfg.InputLength, r.cells)
	cfg.Batch, cfg.Rate, cfg.Trees = cmp.Or(cfg.Batch, r.batch), cmp.Or(cfg.Rate, r.rate), cmp.Or(cfg.Trees, r.trees)
	if cells := cfg.Batch * cfg.InputLength; cells > maxBatchCells {
		return fmt.Errorf("batch times input-length is %d cells; the limit is %d", cells, maxBatchCells)
	}
	return nil
}

func (cfg *Config) checkChoices(r recipe) error {
	switch {
	case cfg.Variant != "" && r.variants == nil:
		return fmt.Errorf("has no variants, so it cannot be %q", cfg.Variant)
	case cfg.Variant != "" && !slices.Contains(r.variants, cfg.Variant):
		return fmt.Errorf("has no variant %q; choose one of %s", cfg.Variant, strings.Join(r.variants, ", "))
	case cfg.Input != "" && r.input == "", cfg.Input == directionsAndGaps && (r.input != directionsAndGaps || cfg.Variant == artifact):
		return fmt.Errorf("cannot take %q as its input", cfg.Input)
	case len(cfg.Pretraining) > 0 && (!r.pretrains || cfg.Variant == artifact):
		return fmt.Errorf("has no pre-training, so it cannot use %d traces for one", len(cfg.Pretraining))
	}
	return nil
}

// epochs returns how many passes to make over so many traces.
func (cfg *Config) epochs(traces int) int {
	// The usual epochs of a small set are too few steps, and an attacker that stops early flatters every defence.
	const mostEpochs, enoughSteps = 100, 1250
	return cmp.Or(cfg.Epochs, min(max(enoughSteps*cfg.Batch/max(traces, 1), recipes[cfg.Attack].epochs), mostEpochs))
}

func (cfg *Config) needsTimes() bool {
	hasMetadata := cfg.Attack == "varcnn" && cfg.Variant == original
	return cfg.Custom == nil && (recipes[cfg.Attack].needsTimes || hasMetadata || cfg.Input == signedTimes || cfg.Input == directionsAndGaps)
}

// readsTimes is needsTimes, or true for an attack that reads whatever the traces have, if they have times.
func (cfg *Config) readsTimes() bool {
	return cfg.needsTimes() || cfg.Custom == nil && cfg.timed && recipes[cfg.Attack].likesTimes
}

func (cfg *Config) threads() int { return parallel.Threads(cfg.Compute.Threads) }

// build makes the untrained attack that a resolved config describes.
func (cfg *Config) build(sites []string) (learner, error) {
	if cfg.Custom != nil {
		return &custom{attack: cfg.Custom}, nil
	}
	return recipes[cfg.Attack].build(cfg, sites)
}
