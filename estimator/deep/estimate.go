package deep

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/internal/jobs"
)

// run is one estimate's traces and settings.
type run struct {
	Config
	sites []string
	// undefended and defended have the same traces, in two parts per fold.
	undefended, defended []dataset.Set
	// key is set if there is a Dir.
	key jobs.Key
}

// Estimate runs the whole procedure.
func Estimate(ctx context.Context, cfg Config) (Result, error) {
	if err := cfg.resolve(); err != nil {
		return Result{}, err
	}
	r := &run{Config: cfg}
	var left LeftOut
	var err error
	if r.Data, left, err = Usable(cfg.Data); err != nil {
		return Result{}, err
	}
	r.sites = r.Data.Sites()
	defense, err := r.divide(ctx)
	if err != nil {
		return Result{}, err
	}
	if r.Dir != "" {
		r.key = r.sharedKey()
	}

	var tasks []task
	for _, embedding := range r.Embeddings {
		for fold := range r.Folds {
			tasks = append(tasks, task{embedding, fold, 1})
		}
	}
	all, err := r.trials(ctx, tasks)
	if err != nil {
		return Result{}, err
	}
	trials := slices.Collect(slices.Chunk(all, r.Folds))
	result := summarize(r.Embeddings, trials)
	result.Defense, result.LeftOut = defense, left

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
	var tasks []task
	for _, point := range whole.Points[first:last] {
		tasks = append(tasks, task{embedding, 0, float64(point.Traces) / float64(whole.Points[last].Traces)})
	}
	trials, err := r.trials(ctx, tasks)
	if err != nil {
		return estimator.Curve{}, fmt.Errorf("on fewer traces: %w", err)
	}
	var points []estimator.Point
	for i, t := range append(trials, whole) {
		point := t.Points[first+i]
		point.Traces += t.TrainingTraces
		points = append(points, point)
	}
	return estimator.NewCurve(points), nil
}
