package defenses

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/parallel"
)

// TraceFunc defends one trace, taking all of its randomness from rng. It is called from several goroutines at once.
type TraceFunc func(t dataset.Trace, rng *rand.Rand) (dataset.Trace, error)

// PerTrace makes a [Defense] that runs defend on all cores. Its results do not depend on the number of threads.
func PerTrace(name string, defend TraceFunc) Defense { return perTrace{name, defend} }

type perTrace struct {
	name   string
	defend TraceFunc
}

func (p perTrace) Name() string { return p.name }

func (p perTrace) Defend(ctx context.Context, traces dataset.Set, draw Draw) (dataset.Set, error) {
	if err := traces.Validate(); err != nil {
		return nil, err
	}
	defended := make(dataset.Set, len(traces))
	finished := draw.Tracker(traces)
	if err := eachTrace(ctx, traces, draw.Threads, func(i int) (err error) {
		defended[i], err = p.defend(traces[i], draw.Rand(traces[i]))
		finished(traces[i])
		return err
	}); err != nil {
		return nil, err
	}
	return defended, nil
}

// eachTrace calls do with the index of each trace, on that many cores or, for 0 or less, on all.
func eachTrace(ctx context.Context, traces dataset.Set, threads int, do func(i int) error) error {
	return parallel.For(ctx, len(traces), min(threads, runtime.GOMAXPROCS(0)), func(i int) error {
		if err := do(i); err != nil {
			return fmt.Errorf("trace %q: %w", traces[i].Name, err)
		}
		return nil
	})
}
