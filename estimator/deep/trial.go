package deep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/internal/jobs"
	"github.com/frugal-wf/frugal/internal/leak"
	"github.com/frugal-wf/frugal/internal/numeric"
	"github.com/frugal-wf/frugal/internal/parallel"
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

// task is the training of an embedding on a share of a fold's training traces.
type task struct {
	embedding Embedding
	fold      int
	share     float64
}

// trials does the tasks side by side.
func (r *run) trials(ctx context.Context, tasks []task) ([]trial, error) {
	// Forests take seconds, so the cores are divided for the other trainings.
	long := len(slices.DeleteFunc(slices.Clone(tasks), func(t task) bool { return t.embedding.Name() == kfp }))
	workers, threads := jobs.DivideCores(parallel.Threads(r.Compute.Threads), r.Jobs, long)
	compute := r.Compute
	compute.Threads = threads

	var mutex sync.Mutex
	trials, done := make([]trial, len(tasks)), make([]float64, len(tasks))
	return trials, parallel.For(ctx, len(tasks), workers, func(i int) (err error) {
		t := tasks[i]
		trials[i], err = r.stored(ctx, t, func() (trial, error) {
			return r.train(ctx, t, compute, func(epoch attacks.Epoch) {
				mutex.Lock()
				defer mutex.Unlock()
				done[i] = max(done[i], float64(epoch.Number)/float64(max(epoch.Of, 1)))
				r.Progress(Progress{t.embedding.Name(), t.fold + 1, r.Folds, t.share, epoch, stat.Mean(done, nil)})
			})
		})
		mutex.Lock()
		defer mutex.Unlock()
		done[i] = 1
		return err
	})
}

func (t task) String() string {
	return fmt.Sprintf("embedding %s, fold %d", t.embedding.Name(), t.fold+1)
}

func (r *run) train(ctx context.Context, task task, compute attacks.Compute, progress func(attacks.Epoch)) (t trial, err error) {
	progress(attacks.Epoch{})
	start := time.Now()

	halves := r.defended[2*task.fold:][:2]
	input := Fold{
		Training: task.training(r.defended), Undefended: task.training(r.undefended), Defense: r.Defense, Link: r.Link,
		Seed: seed.New(r.Seed, "fold", task.fold).Uint64(), Compute: compute, Progress: progress,
	}
	var labels []string
	for _, trace := range slices.Concat(halves...) {
		input.HeldOut = append(input.HeldOut, dataset.Trace{Directions: trace.Directions, Times: trace.Times})
		labels = append(labels, trace.Site)
	}
	embedded, err := task.embedding.Embed(ctx, input)
	if err == nil {
		t, err = r.measure(ctx, embedded, labels, len(halves[0]), compute.Threads)
	}
	if err != nil {
		return trial{}, fmt.Errorf("%s: %w", task, err)
	}
	t.TrainingTraces, t.Trouble, t.Seconds = len(input.Training), embedded.Trouble, time.Since(start).Seconds()
	return t, nil
}

// training returns the share of each site's traces outside the fold.
func (t task) training(parts []dataset.Set) (kept dataset.Set) {
	seen := make(map[string]float64)
	for _, trace := range slices.Concat(slices.Concat(parts[:2*t.fold], parts[2*t.fold+2:])...) {
		if n := seen[trace.Site]; math.Ceil((n+1)*t.share) > math.Ceil(n*t.share) {
			kept = append(kept, trace)
		}
		seen[trace.Site]++
	}
	return kept
}

// measure estimates between the rows before half and the others.
func (r *run) measure(ctx context.Context, embedded Embedded, labels []string, half, threads int) (t trial, err error) {
	if embedded.Rows == nil && embedded.Logits == nil {
		return trial{}, errors.New("it gave neither rows nor logits")
	}
	for _, rows := range [][][]float32{embedded.Rows, embedded.Logits} {
		if rows != nil && len(rows) != len(labels) {
			return trial{}, fmt.Errorf("it gave %d rows for %d traces", len(rows), len(labels))
		}
	}
	if embedded.Logits != nil {
		misses := 0
		for i, logits := range embedded.Logits {
			if len(logits) != len(r.sites) || !numeric.Finite(logits...) {
				return trial{}, fmt.Errorf("row %d of its logits is not %d finite values, one per site", i, len(r.sites))
			}
			if r.sites[supervised.Guess(logits)] != labels[i] {
				misses++
			}
		}
		t.AttackError = new(float64(misses) / float64(len(labels)))
	}
	options := r.options()
	options.Threads = threads
	t.Result, err = leak.Measure(ctx, leak.Outputs{Rows: embedded.Rows, Logits: embedded.Logits, Labels: labels, Half: half, AttackError: t.AttackError}, options)
	return t, err
}
