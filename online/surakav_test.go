package online

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// fixedGenerator always makes the same load.
func fixedGenerator(load ...Exchange) Generator {
	scale := BurstScale{Exchanges: len(load) + 1, Largest: Exchange{50, 200}}
	logits := scale.Encode(nil, load)
	for i, value := range logits {
		logits[i] = float32(math.Log(float64(value+1e-9) / float64(1-value)))
	}
	return Generator{Scale: scale, Layers: []Layer{{make([]float32, len(logits)), logits}}}
}

func fixedSurakav(t *testing.T, cfg SurakavConfig, load ...Exchange) *Surakav {
	s, err := NewSurakav(fixedGenerator(load...), []float64{1}, cfg)
	require.NoError(t, err)
	return s
}

func TestAGeneratorDecodesWhatItsScaleEncodes(t *testing.T) {
	load := []Exchange{{1, 199}, {49, 1}, {7, 30}}
	g := fixedGenerator(load...)
	loads, err := g.Loads([]int64{0}, testRand())
	require.NoError(t, err)
	assert.Equal(t, [][]Exchange{load}, loads)
	assert.Equal(t, []float32{1, 1, 1}, BurstScale{1, Exchange{2, 3}}.Encode(nil, []Exchange{{9, 9}, {1, 1}}))
	_, err = g.Loads([]int64{1}, testRand())
	assert.ErrorContains(t, err, "class 1")
}

func TestSurakavKeepsBurstsNearTheGenerators(t *testing.T) {
	trace := joined("a", burstAt(0, out, 20), burstAt(0.05, in, 200), burstAt(0.45, out, 1))
	sent := func(skip float64) map[dataset.Direction][]int {
		defended, _ := apply(t, fixedSurakav(t, SurakavConfig{Skip: &skip}, Exchange{10, 100}, Exchange{5, 50}), trace)
		counts := map[dataset.Direction][]int{out: make([]int, 6), in: make([]int, 6)}
		for i, time := range defended[0].Times {
			counts[defended[0].Directions[i]][int(math.Round(time/0.1))]++
		}
		return counts
	}
	assert.Equal(t, map[dataset.Direction][]int{out: {14, 6, 6, 3, 6, 3}, in: {60, 70, 130, 30, 60, 30}}, sent(0))
	assert.Equal(t, []int{0, 70, 130, 0, 0, 0}, sent(1)[in], "only a bridge with nothing to send skips")
}

func TestTheBridgeDrawsItsSkippingForEachLoad(t *testing.T) {
	s, rng := fixedSurakav(t, SurakavConfig{}, Exchange{1, 1}), testRand()
	shares := make([]float64, 400)
	for i := range shares {
		bridge := s.Bridge(rng)
		for range 200 {
			shares[i] += float64(bridge.Step(defenses.Event{Kind: defenses.ReceivedDummy, Note: 1}).Send) / 200
		}
	}
	mean, deviation := stat.MeanStdDev(shares, nil)
	assert.InDelta(t, 0.5, mean, 0.05)
	assert.InDelta(t, math.Sqrt(1.0/12), deviation, 0.03)
}

func TestAClientCannotAskForAHugeReply(t *testing.T) {
	bridge := fixedSurakav(t, SurakavConfig{Skip: new(0.0)}, Exchange{1, 1}).Bridge(testRand())
	assert.Equal(t, 120, bridge.Step(defenses.Event{Kind: defenses.Received, Note: math.MaxUint32}).Send)
}

func TestGapsFollowTheirSample(t *testing.T) {
	rng := testRand()
	gaps := make([]float64, 20_000)
	for i := range gaps {
		gaps[i] = 0.1 * math.Exp(rng.NormFloat64())
	}
	density, err := newGapDensity(gaps)
	require.NoError(t, err)
	drawn := make([]float64, len(gaps))
	for i := range drawn {
		drawn[i] = density.draw(rng)
	}
	slices.Sort(gaps)
	slices.Sort(drawn)
	assert.Less(t, stat.KolmogorovSmirnov(gaps, nil, drawn, nil), 0.02)
	assert.Len(t, slices.Compact(drawn), len(gaps), "the kernel makes every gap new")

	for _, bad := range [][]float64{nil, {0}, {-1}, {math.NaN()}} {
		_, err := NewSurakav(fixedGenerator(Exchange{1, 1}), bad, SurakavConfig{})
		require.ErrorContains(t, err, "needs gaps")
	}
}
