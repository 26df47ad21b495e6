// Package parallel runs the steps of a loop on several cores.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Threads returns threads, or the number of cores if that is zero or less.
func Threads(threads int) int {
	if threads <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return threads
}

// For calls do for 0 to n-1 on at most Threads(threads) goroutines. Calls start in order and stop starting
// after a failure or when ctx ends, so the error is always that of the lowest index.
func For(ctx context.Context, n, threads int, do func(i int) error) error {
	return ForWorkers(ctx, n, threads, func(_, i int) error { return do(i) })
}

// ForWorkers is For, and also passes the goroutine's number, below Threads(threads), so that each can reuse its own buffers.
func ForWorkers(ctx context.Context, n, threads int, do func(worker, i int) error) error {
	var (
		group   sync.WaitGroup
		next    atomic.Int64
		failed  atomic.Bool
		mutex   sync.Mutex
		lowest  = n
		failure error
	)
	for worker := range min(n, Threads(threads)) {
		group.Go(func() {
			for !failed.Load() && ctx.Err() == nil {
				i := int(next.Add(1) - 1)
				if i >= n {
					return
				}
				if err := do(worker, i); err != nil {
					failed.Store(true)
					mutex.Lock()
					if i < lowest {
						lowest, failure = i, err
					}
					mutex.Unlock()
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(failure, ctx.Err())
}
