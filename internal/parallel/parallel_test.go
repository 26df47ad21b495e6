package parallel

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachStepRunsOnce(t *testing.T) {
	var sums [3]int
	require.NoError(t, ForWorkers(t.Context(), 1000, len(sums), func(worker, i int) error {
		sums[worker] += i + 1
		return nil
	}))
	assert.Equal(t, 500_500, sums[0]+sums[1]+sums[2])
}

func TestTheLowestFailureWins(t *testing.T) {
	err := For(t.Context(), 1000, 8, func(i int) error {
		if i >= 7 {
			return fmt.Errorf("step %d", i)
		}
		return nil
	})
	require.EqualError(t, err, "step 7")
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	steps := 0
	err := For(ctx, math.MaxInt, 1, func(int) error {
		steps++
		cancel()
		return nil
	})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, steps)
}
