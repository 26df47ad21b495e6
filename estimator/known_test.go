package estimator

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/seed"
)

func TestAgreesWithNumPy(t *testing.T) {
	text, err := os.ReadFile("testdata/expected.json")
	require.NoError(t, err)
	var expected map[Distance]Figures
	require.NoError(t, json.Unmarshal(text, &expected))
	require.Len(t, expected, 2)
	a, err := LoadFeatures(t.Context(), "testdata/a.npz")
	require.NoError(t, err)
	b, err := LoadFeatures(t.Context(), "testdata/b.npz")
	require.NoError(t, err)
	for distance, want := range expected {
		got := estimate(t, a, b, Options{Distance: distance})
		assert.InDeltaSlice(t, []float64{want.BER, want.MIBits, want.NNError}, []float64{got.BER, got.MIBits, got.NNError}, 1e-9, distance)
	}
}

// truth integrates the figures of unit Gaussians at 0, gap, 2·gap and so on. Its NNError is the limit for many traces.
func truth(gap float64, priors ...float64) Figures {
	const step = 0.01
	f := Figures{MIBits: entropyBits(priors)}
	p := make([]float64, len(priors))
	for x := -8.0; x < gap*float64(len(priors))+8; x += step {
		for c := range p {
			p[c] = priors[c] * distuv.UnitNormal.Prob(x-gap*float64(c))
		}
		mass := floats.Sum(p)
		floats.Scale(1/mass, p)
		f.BER += step * mass * (1 - floats.Max(p))
		f.NNError += step * mass * (1 - floats.Dot(p, p))
		f.MIBits -= step * mass * entropyBits(p)
	}
	return f
}

func TestGaussianSites(t *testing.T) {
	for _, gap := range []float64{1, 2, 4} {
		want := truth(gap, 0.25, 0.25, 0.25, 0.25)
		a, b := drawn(4, 750, gaussian(2, gap))
		got := estimate(t, a, b, Options{})
		assert.InDelta(t, want.MIBits, got.MIBits, 0.06)
		assert.InDelta(t, want.NNError, got.NNError, 0.02)
		assert.InDelta(t, coverHart(want.NNError, 4), got.BER, 0.02)
		assert.Less(t, got.BER, want.BER, "it is a lower bound")
		assert.True(t, got.Bounds.Consistent)
		// The outer sites have one neighbour each, so they are the worst protected.
		assert.Less(t, got.Sites[0].NNError, got.Sites[1].NNError)
		assert.Greater(t, got.Sites[3].MIBits, got.Sites[2].MIBits)
	}
}

func TestShuffledLabelsLeakNothing(t *testing.T) {
	a, b := drawn(10, 150, gaussian(4, 10))
	for i, f := range []Features{a, b} {
		seed.New(1, "labels", i).Shuffle(len(f.Labels), func(i, j int) { f.Labels[i], f.Labels[j] = f.Labels[j], f.Labels[i] })
	}
	got := estimate(t, a, b, Options{})
	assert.InDelta(t, 0.9, got.NNError, 0.02)
	assert.Greater(t, got.BER, 0.78)
	assert.Less(t, got.MIBits, 0.03)
}

func TestIdenticalTraces(t *testing.T) {
	for _, distance := range []Distance{SquaredL2, Cosine} {
		for _, row := range [][]float32{{0.1, 7, -3}, {0, 0, 0}} {
			a, b := drawn(10, 40, func(int, *rand.Rand) []float32 { return row })
			got := estimate(t, a, b, Options{Distance: distance})
			assert.InDelta(t, 0.9, got.BER, 1e-6)
			assert.InDelta(t, 0, got.MIBits, 1e-9)
			assert.True(t, got.Settled)
		}
	}
}

func TestGroupsOfIdenticalTracesStillLeak(t *testing.T) {
	// As under Tamaraw: four sizes of trace, each shared by five sites.
	a, b := drawn(20, 100, func(site int, _ *rand.Rand) []float32 { return []float32{0.1 * float32(site/5), 0.3} })
	got := estimate(t, a, b, Options{})
	assert.InDelta(t, 2, got.MIBits, 0.01)
	assert.InDelta(t, 0.8, got.NNError, 1e-9)
	assert.True(t, got.Bounds.Consistent)
}

func TestMergedTraces(t *testing.T) {
	// A merged trace shows g sites and hides which was visited: the Bayes error is 1 − 1/g, and the leak log2(sites/g).
	const sites = 8
	for g := 1; g <= 4; g++ {
		a, b := drawn(sites, 250, func(site int, rng *rand.Rand) []float32 {
			row := gaussian(sites, 0)(site, rng)
			decoys := slices.DeleteFunc(rng.Perm(sites), func(c int) bool { return c == site })
			for _, c := range append(decoys[:g-1], site) {
				row[c] += 20
			}
			return row
		})
		got := estimate(t, a, b, Options{})
		ber := 1 - 1/float64(g)
		assert.InDelta(t, ber, got.NNError, 0.025, "g = %d", g)
		assert.InDelta(t, coverHart(ber, sites), got.BER, 0.03, "g = %d", g)
		assert.LessOrEqual(t, got.BER, ber, "g = %d", g)
		assert.InDelta(t, math.Log2(sites/float64(g)), got.MIBits, 0.1, "g = %d", g)
	}
}

func TestOpenWorld(t *testing.T) {
	for _, gap := range []float64{0, 2, 20} {
		a, b := drawn(3, 1000, gaussian(1, gap))
		for _, f := range []Features{a, b} {
			for i := 0; i < len(f.Labels); i += 3 {
				f.Labels[i] = dataset.Unmonitored
			}
		}
		for _, rate := range []float64{0.01, 0.3} {
			want, got := truth(gap, 1-rate, rate/2, rate/2), estimate(t, a, b, Options{BaseRate: rate}).OpenWorld
			assert.InDelta(t, rate, got.GuessError, 1e-9)
			assert.InDelta(t, want.MIBits, got.MIBits, 0.08*got.EntropyBits, "gap %v, rate %v", gap, rate)
			assert.LessOrEqual(t, got.BER, want.BER+1e-9)
			assert.GreaterOrEqual(t, got.BER, 0.35*want.BER-1e-9)
			switch gap {
			case 0:
				assert.InDelta(t, rate/2, got.Precision, rate/10)
			case 20:
				assert.InDeltaSlice(t, []float64{1, 0, 1}, []float64{got.TPR, got.FPR, got.Precision}, 1e-9)
			}
		}
	}
}

func TestPublishedValues(t *testing.T) {
	for nnError, ber := range map[float64]float64{0.1: 0.051331, 0.5: 0.293509, 0.9: 0.691504, 1: 0.99} {
		assert.InDelta(t, ber, coverHart(nnError, 100), 1e-6)
	}
	sites := slices.Repeat([]Site{{Traces: 1}}, 100)
	for _, row := range [][4]float64{{0.006622, 6.5425, 6.611, 6.6306}, {0.473245, 2.5086, 3.606, 5.6974}, {0.815633, 0.5472, 0.932, 4.1986}} {
		got := CheckBounds(Figures{BER: row[0], MIBits: row[2]}, sites)
		assert.InDelta(t, row[1], got.FanoBits, 1e-4)
		assert.InDelta(t, row[3], got.KovalevskijBits, 1e-4)
		assert.True(t, got.Consistent)
	}
	assert.False(t, CheckBounds(Figures{BER: 0.854}, sites).Consistent, "DeepSE-WF's figures for Tamaraw")
	assert.False(t, CheckBounds(Figures{BER: 0.854, MIBits: 6.58}, sites).Consistent, "WeFDE's")

	a, b := drawn(100, 10, gaussian(1, 100))
	assert.InDelta(t, 6.716, estimate(t, a, b, Options{}).MIBits, 1e-3)
}
