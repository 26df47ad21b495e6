package frugal

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

func TestCLUBByHand(t *testing.T) {
	logs := []float64{math.Log(0.5), math.Log(0.25), math.Log(0.125), math.Log(0.125)}
	// In units of ln 2, the logarithms are −1, −2, −3 and −3.
	assert.InDelta(t, (1-0.01*8/4)*math.Ln2, CLUB(0.01)(logs, 0), 1e-12)
	assert.InDelta(t, (3-0.5*6/4)*math.Ln2, CLUB(0.5)(logs, 3), 1e-12)
}

func pretrained(t *testing.T, cfg Config) *attacks.Model {
	t.Helper()
	classifier, err := PretrainClassifier(t.Context(), cfg)
	require.NoError(t, err)
	return classifier
}

// probabilities returns the classifier's softmax for each trace.
func probabilities(t *testing.T, classifier *attacks.Model, traces dataset.Set) (rows [][]float64) {
	t.Helper()
	logits, err := classifier.Logits(t.Context(), traces)
	require.NoError(t, err)
	for _, row := range logits {
		var p []float64
		for _, logit := range row {
			var odds float64
			for _, other := range row {
				odds += math.Exp(float64(other) - float64(logit))
			}
			p = append(p, 1/odds)
		}
		rows = append(rows, p)
	}
	return rows
}

func TestRewardsComeFromTheClassifier(t *testing.T) {
	cfg := tiny()
	classifier := pretrained(t, cfg)
	env, err := NewEnv(classifier, Config{Epsilon: new(0.2)})
	require.NoError(t, err)
	traces := dataset.Set{cfg.Data[0], {Site: "3", Directions: cfg.Data[0].Directions}, {Site: "3"}}
	rewards, err := env.Rewards(t.Context(), traces)
	require.NoError(t, err)
	p := probabilities(t, classifier, traces)
	assert.InDeltaSlice(t, []float64{
		-math.Log(p[0][0]) + 0.2*math.Log(p[0][1]*p[0][2]*p[0][3])/4,
		-math.Log(p[1][3]) + 0.2*math.Log(p[1][0]*p[1][1]*p[1][2])/4,
		-math.Log(p[2][3]) + 0.2*math.Log(p[2][0]*p[2][1]*p[2][2])/4,
	}, rewards, 1e-6)

	_, err = env.Rewards(t.Context(), dataset.Set{{Name: "x", Site: "elsewhere"}})
	assert.ErrorContains(t, err, `site "elsewhere"`)
}

func TestAdaptingLearnsTheDefendedTraces(t *testing.T) {
	cfg := tiny()
	classifier := pretrained(t, cfg)
	original := probabilities(t, classifier, cfg.Data)
	env, err := NewEnv(classifier, cfg)
	require.NoError(t, err)
	defended, err := defenses.Random{Overhead: 0.5}.Defend(t.Context(), cfg.Data, defenses.Draw{})
	require.NoError(t, err)
	meanReward := func(env *Env) float64 {
		rewards, err := env.Rewards(t.Context(), defended)
		require.NoError(t, err)
		return stat.Mean(rewards, nil)
	}
	before := meanReward(env)
	for range 60 {
		_, used, err := env.Adapt(defended)
		require.NoError(t, err)
		assert.Equal(t, len(defended)/8, used)
	}
	assert.Less(t, meanReward(env), before/3)

	fresh, err := NewEnv(classifier, cfg)
	require.NoError(t, err)
	assert.Equal(t, before, meanReward(fresh), "fine-tuning changed the caller's model")
	assert.Equal(t, original, probabilities(t, classifier, cfg.Data))
}

func TestGoodsampleTakesConfidentTracesAndTopsUp(t *testing.T) {
	cfg := tiny()
	cfg.Compute.Precision = "float32"
	classifier := pretrained(t, cfg)
	cfg.Data = append(cfg.Data, dataset.Trace{Name: "failed", Site: "0"})
	confidence := map[string]float64{}
	for i, p := range probabilities(t, classifier, cfg.Data) {
		confidence[cfg.Data[i].Name] = p[slices.Index(classifier.Sites(), cfg.Data[i].Site)]
	}
	sorted := func(traces dataset.Set) (values []float64) {
		for _, trace := range traces.BySite()["0"] {
			values = append(values, confidence[trace.Name])
		}
		return slices.Sorted(slices.Values(values))
	}
	pick := func(size int, threshold float64, seed uint64) dataset.Set {
		cfg.GoodsampleSize, cfg.GoodsampleConfidence, cfg.Seed = size, &threshold, seed
		good, rest, err := Goodsample(t.Context(), classifier, cfg)
		require.NoError(t, err)
		assert.Len(t, good, 4*size)
		assert.Len(t, rest, len(cfg.Data)-len(good))
		return good
	}
	loaded := sorted(cfg.Data[:len(cfg.Data)-1])
	median := (loaded[9] + loaded[10]) / 2
	require.Greater(t, median, 0.5)

	assert.Greater(t, sorted(pick(4, median, 0))[0], median)
	assert.NotEqual(t, sorted(pick(4, median, 0)), sorted(pick(4, median, 1)), "the choice among those that qualify is not random")
	assert.Equal(t, loaded[6:], sorted(pick(14, median, 0)))
	assert.Equal(t, loaded, sorted(pick(20, 1, 0)), "a failed load displaced a real one")
}
