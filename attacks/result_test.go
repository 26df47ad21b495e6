package attacks

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/supervised"
)

func TestScoresMatchCountsMadeByHand(t *testing.T) {
	const other = dataset.Unmonitored
	var traces dataset.Set
	var logits [][]float32
	add := func(site string, probabilities ...float64) {
		var row []float32
		for _, p := range probabilities {
			row = append(row, float32(math.Log(p)+3))
		}
		traces, logits = append(traces, dataset.Trace{Site: site}), append(logits, row)
	}
	add("a", 0.95, 0.03, 0.02)
	add("a", 0.6, 0.3, 0.1)
	add("a", 0.1, 0.7, 0.2)
	add("b", 0.1, 0.2, 0.7)
	add(other, 0.92, 0.03, 0.05)
	add(other, 0.5, 0.3, 0.2)
	for range 3 {
		add(other, 0.1, 0.1, 0.8)
	}
	labels := supervised.NewLabels([]string{"a", "b", other})
	result, err := score(labels, traces, logits)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{5. / 9, 7. / 9, 1}, result.TopK, 1e-12)
	assert.Equal(t, []SiteResult{{"a", 3, 2, 4}, {"b", 1, 0, 1}, {other, 5, 3, 4}}, result.Sites)
	assert.Equal(t, []Mistake{{other, "a", 2}, {"a", "b", 1}, {"b", other, 1}}, result.Confusion)

	anyGuess, sure, last := result.OpenWorld[0], result.OpenWorld[10], result.OpenWorld[len(result.OpenWorld)-1]
	assert.Equal(t, OperatingPoint{Threshold: 0, TPR: 0.5, WPR: 0.25, FPR: 0.4, Precision: 0.4}, anyGuess)
	assert.Equal(t, OperatingPoint{Threshold: 0.9, TPR: 0.25, FPR: 0.2, Precision: 0.5}, sure)
	assert.InDelta(t, 0.5/(0.75+20*0.4), anyGuess.RPrecision(20), 1e-12)
	assert.Zero(t, last.RPrecision(20))

	result, err = score(labels, traces[:4], logits[:4])
	require.NoError(t, err)
	assert.Nil(t, result.OpenWorld, "with no unmonitored traces, a false positive rate of zero would be made up")
}

func TestDiagnosis(t *testing.T) {
	const chance, traces = 0.01, 600
	assert.Empty(t, diagnose(0.9, 0.8, chance, traces))
	assert.Empty(t, diagnose(0.6, 0.8, chance, traces), "a weaker attack has still learned")
	assert.Empty(t, diagnose(0.05, 0.06, chance, traces))
	assert.Contains(t, diagnose(0.012, 0.015, chance, traces), "guessing")
	assert.Equal(t, "it scores 1.2 % where a few trees over totals score 30.0 %", diagnose(0.012, 0.3, chance, traces))
	assert.Contains(t, diagnose(0.2, 0.8, chance, traces), "a few trees")

	flat := []Epoch{{Part: "a", Number: 1, Loss: 4.6}, {Part: "b", Number: 1, Loss: 3}, {Part: "a", Number: 2, Loss: 4.59}, {Part: "b", Number: 2, Loss: 3.1}}
	assert.True(t, lossIsFlat(flat))
	assert.False(t, lossIsFlat(flat[:2]))
	assert.False(t, lossIsFlat(append(flat, Epoch{Part: "b", Number: 3, Loss: 2})))

	alwaysFirst := [][]float32{{1, 0}, {1, 0}, {1, 0}, {1, 0}}
	accuracy, _ := supervised.Score(alwaysFirst, []int{0, 0, 0, 1})
	assert.Equal(t, 0.5, accuracy, "naming the commonest class must not pass for learning")
}
