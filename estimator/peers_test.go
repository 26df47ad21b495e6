package estimator

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/seed"
)

func TestLeaveOneOutMatchesThePlainForm(t *testing.T) {
	f, _ := drawn(3, 750, gaussian(2, 1)) // more than one tile each way
	misses := 0
	for i, row := range f.Rows {
		nearest, least := 0, math.Inf(1)
		for j, other := range f.Rows {
			if d := distance(&point{row, 1, 0}, &point{other, 1, 0}); d < least && j != i {
				nearest, least = j, d
			}
		}
		if f.Labels[nearest] != f.Labels[i] {
			misses++
		}
	}
	got, err := leaveOneOut(t.Context(), f, Options{})
	require.NoError(t, err)
	assert.InDelta(t, float64(misses)/2250, got.NNError, 1e-12)
}

func TestWFES(t *testing.T) {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 4, Visits: 15})
	got, err := WFES(t.Context(), traces, Options{})
	require.NoError(t, err)
	require.Len(t, got.FeatureSets, 2)
	assert.Equal(t, min(got.FeatureSets[0].BER, got.FeatureSets[1].BER), got.BER)
	assert.Less(t, got.Epsilon, 0.5)

	for i := range traces {
		traces[i].Directions, traces[i].Times = traces[0].Directions, traces[0].Times
	}
	got, err = WFES(t.Context(), traces, Options{})
	require.NoError(t, err)
	assert.InDelta(t, 1, got.Epsilon, 1e-9)

	_, err = WFES(t.Context(), traces[:0], Options{})
	require.ErrorContains(t, err, "no rows")
}

func TestWeFDERanksPrunesAndJoins(t *testing.T) {
	// Features 1 and 3 each give half of four sites' two bits; 2 repeats 1, 4 is noise, and 5 follows 4.
	f, _ := drawn(4, 300, func(site int, rng *rand.Rand) []float32 {
		strong, weak, noise := gaussian(1, 20)(site/2, rng)[0], gaussian(1, 2)(site%2, rng)[0], float32(rng.NormFloat64())
		return []float32{7, strong, -2 * strong, weak, noise, noise + float32(0.25*rng.NormFloat64())}
	})
	named := make([]FeatureLeak, 6)
	for j := range named {
		named[j].Index = j
	}
	got, err := wefde(t.Context(), f, named, Options{})
	require.NoError(t, err)
	assert.Equal(t, 3, got.Ranking[2].Index)

	weakBits := truth(2, 0.5, 0.5).MIBits
	for j, want := range []float64{0, 1, 1, weakBits, 0, 0} {
		assert.InDelta(t, want, named[j].MIBits, 0.06, "feature %d", j)
	}
	assert.Zero(t, min(named[1].Cluster, named[2].Cluster), "one of two equal features is dropped")
	assert.NotEqual(t, named[3].Cluster, named[4].Cluster)
	assert.Equal(t, named[4].Cluster, named[5].Cluster)
	assert.InDelta(t, 1+weakBits, got.MIBits, 0.1)
}

func TestInterpolatedDensityMatchesTheExactOne(t *testing.T) {
	f, _ := drawn(2, 30, gaussian(1, 3))
	f.Rows[0][0] = 500
	d, rng := fitDensity(f.Rows, []int{0}), seed.New(1, "points", 0)
	var points []float64
	for range 2000 {
		points = d.draw(points, rng)
	}
	slices.Sort(points)
	seen := 0
	d.along(points, func(i int, p float64) {
		seen++
		assert.InDelta(t, d.logAt(points[i:i+1], make([]float64, 60))+d.logScale(), math.Log(p), 0.08)
	})
	assert.Equal(t, len(points), seen)
}
