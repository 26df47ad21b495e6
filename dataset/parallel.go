package dataset

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// forEach calls do for 0 to n-1 on all cores. Calls start in order and stop starting after a failure,
// so the error is always that of the lowest index.
func forEach(ctx context.Context, n int, do func(i int) error) error {
	errs := make([]error, n)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error {
			errs[i] = do(i)
			return errs[i]
		})
	}
	if group.Wait() != nil {
		return cmp.Or(errs...)
	}
	return ctx.Err()
}
