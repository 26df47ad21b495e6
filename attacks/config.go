package attacks

import (
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/settings"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// Compute says where and how arithmetic runs. Its zero value picks the fastest that the machine offers.
//
//	Device    string // "auto", "cpu" or "cuda"
//	Precision string // "auto", which uses bfloat16 on processors that have it, or "float32"
//	Threads   int    // 0 for all cores
type Compute = cgo.Options

// Epoch reports on one pass over the training traces: Number, Of, Loss, ValidationAccuracy and ValidationLoss.
type Epoch = supervised.Epoch

// Config says what to train. Only Data is required: a zero field takes the default in its tag.
type Config struct {
	// Data holds the undefended traces to learn from.
	Data dataset.Set `json:"-"`
	// Defense, if set, retrains the attacker against it: each epoch sees a fresh defended copy of the training traces.
	Defense defenses.Defense `json:"-"`

	Attack      string   `json:"attack" default:"df" help:"the network"`
	InputLength int      `json:"input_length" default:"5000" range:"500,100000" help:"cells of a trace that the network reads"`
	Epochs      int      `json:"epochs" range:"1,100000" help:"passes over the training traces (default: 30, and up to 100 for a small set)"`
	Batch       int      `json:"batch" default:"128" range:"2,4096" help:"traces per step"`
	Rate        float64  `json:"rate" range:">0,1" help:"learning rate (default: the one that the attack's authors use)"`
	Validation  *float64 `json:"validation" default:"0.1" range:"0,0.5" help:"share of the traces held out to pick the best epoch; 0 keeps the last"`

	// Seed fixes the run, on one machine and thread count.
	Seed    uint64  `json:"seed"`
	Compute Compute `json:"-"`
	// Progress, if set, is called after each epoch.
	Progress func(Epoch) `json:"-"`
}

// resolve fills in the defaults and checks the settings.
func (cfg *Config) resolve() error {
	if err := settings.Resolve(cfg); err != nil {
		return err
	}
	if cfg.Rate == 0 {
		cfg.Rate = networks[cfg.Attack].rate
	}
	if cfg.Epochs == 0 {
		// Thirty epochs of a small set are too few steps, and an attacker that stops early flatters every defence.
		const usualEpochs, mostEpochs, enoughSteps = 30, 100, 1500
		cfg.Epochs = min(max(enoughSteps*cfg.Batch/max(len(cfg.Data), 1), usualEpochs), mostEpochs)
	}
	return CheckName(cfg.Attack)
}
