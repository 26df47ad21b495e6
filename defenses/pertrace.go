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
	threads := draw.Threads
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	defended := make(dataset.Set, len(traces))
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(threads, len(traces)) {
		group.Go(func() (err error) {
			for ctx.Err() == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(traces) {
					return nil
				}
				if defended[i], err = p.defend(traces[i], draw.Rand(traces[i])); err != nil {
					return fmt.Errorf("trace %q: %w", traces[i].Name, err)
				}
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return defended, nil
}
