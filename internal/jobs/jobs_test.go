package jobs

import (
	"bytes"
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
)

func TestAJobThatManyAskForIsDoneOnce(t *testing.T) {
	store, results := Store(t.TempDir()), make([]int64, 4)
	var runs atomic.Int64
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() {
			assert.NoError(t, store.Once(t.Context(), "job", "", &results[i], func() (any, error) { return 6 + runs.Add(1), nil }))
		})
	}
	group.Wait()
	assert.Equal(t, []int64{7, 7, 7, 7}, results)
}

func TestAFailedJobIsNotKept(t *testing.T) {
	store, failure := Store(t.TempDir()), errors.New("no luck")
	var result int
	require.ErrorIs(t, store.Once(t.Context(), "job", "", &result, func() (any, error) { return 1, failure }), failure)
	assert.False(t, store.Has("job"))
	require.NoError(t, store.Once(t.Context(), "job", "", &result, func() (any, error) { return 2, nil }))
	assert.Equal(t, 2, result)
}

func TestWaitingForAJobEndsWithTheContext(t *testing.T) {
	store := Store(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, store.Once(t.Context(), "job", "", new(int), func() (any, error) {
		assert.ErrorIs(t, store.Once(ctx, "job", "", new(int), func() (any, error) { return 2, nil }), context.Canceled)
		return 1, nil
	}))
}

func TestAChangedResultIsRefused(t *testing.T) {
	store, compute := Store(t.TempDir()), func() (any, error) { return 0.25, nil }
	require.NoError(t, store.Once(t.Context(), "job", "", new(float64), compute))
	path := store.Path("job", ".json")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, bytes.Replace(content, []byte("0.25"), []byte("0.75"), 1), 0o666))
	assert.ErrorContains(t, store.Once(t.Context(), "job", "", new(float64), compute), path+" is damaged")
}

func TestTheDigestSeesEveryPartOfATrace(t *testing.T) {
	digest := func(change func(*dataset.Trace)) string {
		trace := dataset.Trace{Name: "a", Site: "b", Directions: []dataset.Direction{1, -1}, Times: []float64{0, 1}, Dummy: []bool{false, false}}
		change(&trace)
		return Digest(dataset.Set{trace})
	}
	for part, change := range map[string]func(*dataset.Trace){
		"name":      func(t *dataset.Trace) { t.Name = "c" },
		"site":      func(t *dataset.Trace) { t.Site = "c" },
		"boundary":  func(t *dataset.Trace) { t.Name, t.Site = "ab", "" },
		"direction": func(t *dataset.Trace) { t.Directions[1] = 1 },
		"time":      func(t *dataset.Trace) { t.Times[1] += 1e-12 },
		"dummy":     func(t *dataset.Trace) { t.Dummy[1] = true },
	} {
		assert.NotEqual(t, digest(func(*dataset.Trace) {}), digest(change), part)
	}
}

func TestCoresGoToJobsFirst(t *testing.T) {
	for _, c := range []struct{ cores, wanted, count, workers, threads int }{
		{2, 0, 10, 2, 1}, {32, 0, 10, 8, 4}, {8, 0, 2, 2, 4}, {8, 0, 0, 1, 8}, {2, 4, 10, 4, 1},
	} {
		workers, threads := DivideCores(c.cores, c.wanted, c.count)
		assert.Equal(t, [2]int{c.workers, c.threads}, [2]int{workers, threads}, "%+v", c)
	}
}
