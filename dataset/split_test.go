package dataset

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSplitSizes(t *testing.T) {
	for name, c := range map[string]struct {
		sites, visits int
		shares        []float64
		want          []int
	}{
		"exact":                      {3, 100, []float64{0.29, 0.71}, []int{87, 213}},
		"small share of small sites": {100, 5, []float64{0.9, 0.1}, []int{450, 50}},
		"two small shares":           {100, 3, []float64{0.8, 0.1, 0.1}, []int{240, 30, 30}},
		"first part has every site":  {10, 4, []float64{0.01, 0.99}, []int{10, 30}},
		"single visits":              {10, 1, []float64{0.5, 0.5}, []int{10, 0}},
		"zero share":                 {4, 3, []float64{0.5, 0, 0.5}, []int{6, 0, 6}},
	} {
		t.Run(name, func(t *testing.T) {
			set := Synthetic(SyntheticConfig{Sites: c.sites, Visits: c.visits, MeanCells: 10})
			parts, err := set.Split(1, c.shares...)
			require.NoError(t, err)
			assert.Equal(t, set.Sites(), parts[0].Sites())
			for p, part := range parts {
				assert.Len(t, part, c.want[p])
				for _, n := range part.siteSizes() {
					assert.InDelta(t, c.shares[p]*float64(c.visits), n, 0.999)
				}
			}
			assert.Equal(t, set, Set(slices.SortedFunc(slices.Values(slices.Concat(parts...)), compareTraces)))
		})
	}
}

func TestSplitDependsOnTheSeedAndNotOnOrder(t *testing.T) {
	set := Synthetic(SyntheticConfig{Sites: 5, Visits: 7, MeanCells: 20})
	split := func(seed uint64) []Set {
		before := slices.Clone(set)
		parts, err := set.Split(seed, 0.6, 0.4)
		require.NoError(t, err)
		require.Equal(t, before, set)
		return parts
	}
	first := split(1)
	slices.Reverse(set)
	assert.Equal(t, first, split(1))
	assert.NotEqual(t, first, split(2))
}

func TestSplitRefusesBadShares(t *testing.T) {
	for want, shares := range map[string][]float64{
		"sum to 0,":        nil,
		"sum to 100,":      {80, 20},
		"share -0.5":       {1.5, -0.5},
		"share NaN":        {math.NaN()},
		"first share is 0": {0, 1},
	} {
		_, err := Set{{}}.Split(1, shares...)
		assert.ErrorContains(t, err, want)
	}
}
