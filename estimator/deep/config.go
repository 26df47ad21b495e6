package deep

import (
	"cmp"
	"fmt"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/estimator"
)

// allFolds is DeepSE-WF's number of folds. Each fold's held-out traces are halved into references and queries.
const allFolds = 5

// MinTraces is the least number of traces that [Estimate] needs of each site.
const MinTraces = 2 * allFolds * estimator.MinTraces

// Config says what to estimate. Only Data is required.
type Config struct {
	// Data holds the undefended traces. Traces of dataset.Unmonitored add an open-world estimate. Only the [Usable] ones count.
	Data dataset.Set
	// Defense, if set, is applied to all traces, and the embeddings are trained against it.
	Defense defenses.Defense
	// Link is the connection over which a live Defense is simulated.
	Link defenses.Link
	// Embeddings are those of [Named] with no names, unless set.
	Embeddings []Embedding

	// Folds is how many of the five folds to run. Zero means all.
	Folds int
	// SkipCurve saves retraining the best embedding on fewer traces. The result then never counts as settled.
	SkipCurve bool
	// Distance and BaseRate are as in estimator.Options.
	Distance estimator.Distance
	BaseRate float64
	// Dir, if set, keeps the result of each finished training. Runs that share it, even at once, repeat no training.
	Dir string

	// Jobs is how many trainings run side by side, sharing Compute.Threads. The default is one for each core, up to 8.
	Jobs int

	// Seed fixes the run, on one machine and thread count.
	Seed    uint64
	Compute attacks.Compute
	// Progress, if set, is called when a training starts and after each of its epochs. Calls do not overlap.
	Progress func(Progress)
}

// Progress says which training is under way.
type Progress struct {
	Embedding string
	// Fold counts from 1.
	Fold, Folds int
	// Share is the share of the fold's training traces in use. It is below 1 for the curve.
	Share float64
	// Epoch is zero when the training starts.
	Epoch attacks.Epoch
	// Done is the share that is done of all the folds' trainings or, after those, of the curve's.
	Done float64
}

// resolve fills in the defaults, and finds every mistake that it can before the long work.
func (cfg *Config) resolve() (err error) {
	if cfg.Folds = cmp.Or(cfg.Folds, allFolds); cfg.Folds < 1 || cfg.Folds > allFolds {
		return fmt.Errorf("folds is %d; give 1 to %d", cfg.Folds, allFolds)
	}
	if cfg.Jobs < 0 {
		return fmt.Errorf("jobs is %d; give 1 or more, or 0 for the default", cfg.Jobs)
	}
	if err := cmp.Or(cfg.options().Check(), cfg.Link.Check(), cfg.Data.Validate()); err != nil {
		return err
	}
	sites, bySite := cfg.Data.Sites(), cfg.Data.BySite()
	if len(sites) < 2 {
		return fmt.Errorf("an estimate needs at least 2 sites, not %d", len(sites))
	}
	for _, site := range sites {
		if count := len(bySite[site]); count < MinTraces {
			return fmt.Errorf("too few traces of site %q: it has %d, and %d folds need at least %d", site, count, allFolds, MinTraces)
		}
	}
	if len(cfg.Embeddings) == 0 {
		if cfg.Embeddings, err = Named(nil, 0, cfg.Data); err != nil {
			return err
		}
	}
	names := make(map[string]bool)
	for _, embedding := range cfg.Embeddings {
		if names[embedding.Name()] {
			return fmt.Errorf("the embedding %s is given twice", embedding.Name())
		}
		names[embedding.Name()] = true
	}
	if cfg.Defense == nil {
		cfg.Defense = defenses.None{}
	}
	if cfg.Progress == nil {
		cfg.Progress = func(Progress) {}
	}
	return nil
}

func (cfg *Config) options() estimator.Options {
	return estimator.Options{Distance: cfg.Distance, BaseRate: cfg.BaseRate, Seed: cfg.Seed, Threads: cfg.Compute.Threads}
}
