package defenses

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/frugal-wf/frugal/dataset"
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
	if cores := runtime.GOMAXPROCS(0); threads <= 0 || threads > cores {
		threads = cores
	}
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(threads, len(traces)) {
		group.Go(func() error {
			for ctx.Err() == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(traces) {
					return nil
				}
				if err := do(i); err != nil {
					return fmt.Errorf("trace %q: %w", traces[i].Name, err)
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
