package dataset

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSyntheticLooksLikeTor(t *testing.T) {
	set := Synthetic(SyntheticConfig{})
	require.NoError(t, set.Validate())
	sum := set.Summary()
	assert.Equal(t, 400, sum.Traces)
	assert.Equal(t, 10, sum.Classes)
	assert.Zero(t, sum.FailedLoads)
	assert.InEpsilon(t, 600, sum.Cells/sum.Traces, 0.1)
	assert.InDelta(t, 0.125, float64(sum.OutgoingCells)/float64(sum.Cells), 0.025)
	assert.True(t, sum.HasTimes)
	assert.False(t, slices.ContainsFunc(set, func(t Trace) bool { return !slices.IsSorted(t.Times) }))

	assert.Equal(t, set[:3], Synthetic(SyntheticConfig{Sites: 1, Visits: 3}))
	assert.NotEqual(t, set[:3], Synthetic(SyntheticConfig{Sites: 1, Visits: 3, Seed: 1}))
	assert.NoError(t, Synthetic(SyntheticConfig{MeanCells: 1}).Validate())
}

func TestSyntheticSitesDifferInBurstsNotInLength(t *testing.T) {
	parts, err := Synthetic(SyntheticConfig{}).Split(1, 0.75, 0.25)
	require.NoError(t, err)
	nearestNeighbour := func(distance func(a, b Trace) int) float64 {
		right := 0
		for _, query := range parts[1] {
			best, site := math.MaxInt, ""
			for _, known := range parts[0] {
				if d := distance(query, known); d < best {
					best, site = d, known.Site
				}
			}
			if site == query.Site {
				right++
			}
		}
		return float64(right) / float64(len(parts[1]))
	}
	assert.Less(t, nearestNeighbour(func(a, b Trace) int { return max(a.Len()-b.Len(), b.Len()-a.Len()) }), 0.3)
	assert.Greater(t, nearestNeighbour(func(a, b Trace) (differing int) {
		for i := range 150 {
			if a.Directions[i] != b.Directions[i] {
				differing++
			}
		}
		return differing
	}), 0.85)
}
