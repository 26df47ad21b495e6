package features

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/seed"
)

func TestSortAroundAgreesWithSorting(t *testing.T) {
	rng := seed.New(1, "sort around", 0)
	for range 2000 {
		values, distinct := make([]float64, 1+rng.IntN(200)), 1<<rng.IntN(12)
		for i := range values {
			values[i] = float64(rng.IntN(distinct))
		}
		k, sorted := rng.IntN(len(values)), slices.Sorted(slices.Values(values))
		sortAround(values, k)
		end := min(k+2, len(values))
		require.Equal(t, sorted[k:end], values[k:end])
		require.Equal(t, sorted, slices.Sorted(slices.Values(values)))
	}
}
