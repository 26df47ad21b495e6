package deep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/seed"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// trial is what one embedding shows in one fold.
type trial struct {
	estimator.Result
	AttackError    *float64 `json:"attack_error"`
	TrainingTraces int      `json:"training_traces"`
	Trouble        string   `json:"trouble"`
	Seconds        float64  `json:"seconds"`
}

// trial trains on a share of a fold's training traces, unless an earlier run has.
func (r *run) trial(ctx context.Context, embedding Embedding, fold int, share float64) (t trial, err error) {
	path, err := r.store.path(embedding, fold, share)
	if err != nil {
		return trial{}, err
	}
	if t, found, err := r.store.read(path); found || err != nil {
		return t, err
	}
	progress := func(epoch attacks.Epoch) { r.Progress(Progress{embedding.Name(), fold + 1, r.Folds, share, epoch}) }
	progress(attacks.Epoch{})
	start := time.Now()

	halves := r.defended[2*fold:][:2]
	input := Fold{
		Training: training(r.defended, fold, share), Undefended: training(r.undefended, fold, share), Defense: r.Defense, Link: r.Link,
		Seed: seed.New(r.Seed, "fold", fold).Uint64(), Compute: r.Compute, Progress: progress,
	}
	var labels []string
	for _, trace := range slices.Concat(halves...) {
		input.HeldOut = append(input.HeldOut, dataset.Trace{Directions: trace.Directions, Times: trace.Times})
		labels = append(labels, trace.Site)
	}
	embedded, err := embedding.Embed(ctx, input)
	if err == nil {
		t, err = r.measure(ctx, embedded, labels, len(halves[0]))
	}
	if err != nil {
		return trial{}, fmt.Errorf("embedding %s, fold %d: %w", embedding.Name(), fold+1, err)
	}
	t.TrainingTraces, t.Trouble, t.Seconds = len(input.Training), embedded.Trouble, time.Since(start).Seconds()
	return t, r.store.write(path, t)
}

// training returns a share of each site's traces outside the fold.
func training(parts []dataset.Set, fold int, share float64) (kept dataset.Set) {
	seen := make(map[string]float64)
	for _, trace := range slices.Concat(slices.Concat(parts[:2*fold], parts[2*fold+2:])...) {
		if n := seen[trace.Site]; math.Ceil((n+1)*share) > math.Ceil(n*share) {
			kept = append(kept, trace)
		}
		seen[trace.Site]++
	}
	return kept
}

// measure estimates between the rows before half and the others.
func (r *run) measure(ctx context.Context, embedded Embedded, labels []string, half int) (t trial, err error) {
	var featureSets [][][]float32
	for _, rows := range [][][]float32{embedded.Rows, embedded.Logits} {
		if rows != nil && len(rows) != len(labels) {
			return trial{}, fmt.Errorf("it gave %d rows for %d traces", len(rows), len(labels))
		}
	}
	if embedded.Rows != nil {
		featureSets = append(featureSets, embedded.Rows)
	}
	if embedded.Logits != nil {
		rows, misses := make([][]float32, len(labels)), 0
		for i, logits := range embedded.Logits {
			if len(logits) != len(r.sites) || !cgo.Finite(logits) {
				return trial{}, fmt.Errorf("row %d of its logits is not %d finite values, one per site", i, len(r.sites))
			}
			if r.sites[slices.Index(logits, slices.Max(logits))] != labels[i] {
				misses++
			}
			rows[i] = rootProbabilities(logits)
		}
		featureSets, t.AttackError = append(featureSets, rows), new(float64(misses)/float64(len(labels)))
	}
	if featureSets == nil {
		return trial{}, errors.New("it gave neither rows nor logits")
	}

	options := r.options()
	options.Product = r.product
	var results []estimator.Result
	for _, rows := range featureSets {
		result, err := estimator.Estimate(ctx,
			estimator.Features{Name: "the first half", Rows: rows[:half], Labels: labels[:half]},
			estimator.Features{Name: "the second half", Rows: rows[half:], Labels: labels[half:]}, options)
		if err != nil {
			return trial{}, err
		}
		results = append(results, result)
	}
	if t.Result = strongest(results); t.AttackError != nil {
		t.capAt(*t.AttackError)
	}
	return t, nil
}

// rootProbabilities puts two traces as far apart as their probabilities are, by Hellinger's distance.
func rootProbabilities(logits []float32) []float32 {
	roots := make([]float32, len(logits))
	for i, logProbability := range supervised.LogSoftmax(logits) {
		roots[i] = float32(math.Exp(logProbability / 2))
	}
	return roots
}

// capAt lowers the Bayes error to an error that an attack has reached.
func (t *trial) capAt(reached float64) {
	if t.BER > reached {
		if t.OpenWorld != nil {
			t.OpenWorld.BER *= reached / t.BER // that bound is in proportion to this one
		}
		t.BER = reached
	}
	for i := range t.Points {
		t.Points[i].BER = min(t.Points[i].BER, reached)
	}
}
