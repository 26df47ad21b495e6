package defenses

import (
	"context"
	"math/rand/v2"
	"sync"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/seed"
)

// Defense turns traces into defended traces. Unless it is also [Live], it knows each load's future and length, which a
// defence on a connection does not, so its results say nothing about running it live.
type Defense interface {
	// Name is the defence's short name, such as "random".
	Name() string
	// Defend returns one defended trace for each of traces, in the same order and with the same Name and Site.
	// It marks the cells that it adds as dummies, and never changes its input.
	// It takes a whole set so that a learned defence can step many traces through a network together.
	Defend(ctx context.Context, traces dataset.Set, draw Draw) (dataset.Set, error)
}

// Draw fixes one pass over a set: its randomness, and the link that it runs over.
type Draw struct {
	// Seed is the run's seed.
	Seed uint64
	// Copy numbers the pass. Each number gives an independent defended copy of the same traces.
	Copy int
	// Link is the connection over which a [Live] defence is simulated.
	Link Link
	// Threads limits the cores in use. Zero or less means all of them.
	Threads int
	// Progress, if set, hears from a slow defence how many of the input's cells it has dealt with. Calls do not overlap.
	Progress func(done, total int)
}

// Rand returns a new random stream for t, which depends only on the seed, the copy number and the trace's name.
func (d Draw) Rand(t dataset.Trace) *rand.Rand { return seed.New(d.Seed, t.Name, d.Copy) }

// Tracker returns the function that keeps Progress informed. Call it, from any goroutine, as each of traces is finished.
func (d Draw) Tracker(traces dataset.Set) func(finished dataset.Trace) {
	if d.Progress == nil {
		return func(dataset.Trace) {}
	}
	var (
		mu          sync.Mutex
		done, total int
	)
	for _, t := range traces {
		total += t.Len()
	}
	return func(t dataset.Trace) {
		mu.Lock()
		defer mu.Unlock()
		done += t.Len()
		d.Progress(done, total)
	}
}
