package deep

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/estimator"
)

// run is one estimate's traces and settings.
type run struct {
	Config
	sites []string
	// undefended and defended have the same traces, in two parts per fold.
	undefended, defended []dataset.Set
	product              estimator.Product
	store                store
}

// Estimate runs the whole procedure.
func Estimate(ctx context.Context, cfg Config) (Result, error) {
	if err := cfg.resolve(); err != nil {
		return Result{}, err
	}
	r := &run{Config: cfg, sites: cfg.Data.Sites()}
	var err error
	if r.product, err = NewProduct(cfg.Compute); err != nil {
		return Result{}, err
	}
	defense, err := r.divide(ctx)
	if err != nil {
		return Result{}, err
	}
	if r.store, err = r.openStore(); err != nil {
		return Result{}, err
	}

	trials := make([][]trial, len(r.Embeddings))
	for fold := range r.Folds {
		for i, embedding := range r.Embeddings {
			t, err := r.trial(ctx, embedding, fold, 1)
			if err != nil {
				return Result{}, err
			}
			trials[i] = append(trials[i], t)
		}
	}
	result := summarize(r.Embeddings, trials)
	result.Defense = defense

	best := slices.MinFunc(result.Embeddings, func(a, b EmbeddingResult) int { return cmp.Compare(a.BER, b.BER) })
	i := slices.IndexFunc(r.Embeddings, func(e Embedding) bool { return e.Name() == best.Name })
	result.CurveEmbedding = best.Name
	if result.Curve, err = r.curve(ctx, r.Embeddings[i], trials[i][0]); err != nil {
		return Result{}, err
	}
	result.Settled = result.Settled && best.Trouble == ""
	return result, nil
}

// divide splits the traces and defends them.
func (r *run) divide(ctx context.Context) (applied Defense, err error) {
	if r.undefended, err = r.Data.Split(r.Seed, slices.Repeat([]float64{0.5 / allFolds}, 2*allFolds)...); err != nil {
		return Defense{}, err
	}
	// Copy 0 is the one that no training draws.
	draw := defenses.Draw{Seed: r.Seed, Link: r.Link, Threads: r.Compute.Threads}
	all, applied, err := Defend(ctx, r.Defense, slices.Concat(r.undefended...), draw)
	if err != nil {
		return Defense{}, err
	}
	r.Defense = applied.fitted
	for _, part := range r.undefended {
		r.defended, all = append(r.defended, all[:len(part)]), all[len(part):]
	}
	return applied, nil
}

// curve repeats the first fold of an embedding with fewer traces, both to learn from and as references.
func (r *run) curve(ctx context.Context, embedding Embedding, whole trial) (estimator.Curve, error) {
	const retrainings = 2
	last := len(whole.Points) - 1
	first := max(0, last-retrainings)
	if r.SkipCurve {
		first = last
	}
	var points []estimator.Point
	for i := first; i <= last; i++ {
		share := float64(whole.Points[i].Traces) / float64(whole.Points[last].Traces)
		t := whole
		if i < last {
			var err error
			if t, err = r.trial(ctx, embedding, 0, share); err != nil {
				return estimator.Curve{}, fmt.Errorf("on %.0f %% of the traces: %w", 100*share, err)
			}
		}
		point := t.Points[i]
		point.Traces += t.TrainingTraces
		points = append(points, point)
	}
	return estimator.NewCurve(points), nil
}
