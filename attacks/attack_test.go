package attacks

import (
	"context"
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// byLength is an attack from outside: it guesses the site whose mean length is nearest.
type byLength struct {
	Means []float32
	// saw is shown every set of traces that the attack gets, and spoil its logits.
	saw   func(dataset.Set)
	spoil func([][]float32) [][]float32
}

func (byLength) Name() string { return "length" }

func (b byLength) Fit(ctx context.Context, task Task) (Classifier, error) {
	traces, err := task.Training(ctx, 1)
	b.saw(slices.Concat(traces, task.Validation))
	b.Means = make([]float32, len(task.Sites))
	for class, site := range task.Sites {
		own := traces.BySite()[site]
		for _, trace := range own {
			b.Means[class] += float32(trace.Len()) / float32(len(own))
		}
	}
	return b, err
}

func (b byLength) Logits(_ context.Context, traces dataset.Set) ([][]float32, error) {
	b.saw(traces)
	logits := make([][]float32, len(traces))
	for i, trace := range traces {
		for _, mean := range b.Means {
			logits[i] = append(logits[i], -(mean-float32(trace.Len()))*(mean-float32(trace.Len())))
		}
	}
	return b.spoil(logits), nil
}

func (b byLength) MarshalBinary() ([]byte, error) { return json.Marshal(b.Means) }

func (b byLength) Restore(data []byte, _ []string) (Classifier, error) {
	err := json.Unmarshal(data, &b.Means)
	return b, err
}

func TestAnAttackFromOutsideIsRetrainedScoredAndSaved(t *testing.T) {
	var traces dataset.Set
	for i := range 120 {
		site := i % 3
		traces = append(traces, dataset.Trace{Name: string(rune('A' + i)), Site: "abc"[site : site+1], Directions: slices.Repeat([]dataset.Direction{-1}, 100*(site+1))})
	}
	var seen dataset.Set
	attack := byLength{saw: func(s dataset.Set) { seen = append(seen, s...) }, spoil: func(l [][]float32) [][]float32 { return l }}
	defense := defenses.Random{Overhead: 1}
	model := train(t, Config{Data: traces, Custom: attack, Defense: defense})
	assert.True(t, model.Report().Learned)
	assert.False(t, slices.ContainsFunc(seen, func(t dataset.Trace) bool { return t.Dummy != nil || t.Len() < 200 }))

	path := filepath.Join(t.TempDir(), "model")
	require.NoError(t, model.Save(path, false))
	_, err := Load(path, Compute{})
	require.ErrorContains(t, err, `"length", is not built in`)
	loaded, err := Load(path, Compute{}, attack)
	require.NoError(t, err)
	defended, _, err := defenses.Apply(t.Context(), defense, traces, defenses.Draw{})
	require.NoError(t, err)
	seen = nil
	assert.Equal(t, 1.0, test(t, loaded, defended).Accuracy)
	assert.False(t, slices.ContainsFunc(seen, func(t dataset.Trace) bool { return t.Dummy != nil || t.Name != "" || t.Site != "" }))

	for want, spoil := range map[string]func([][]float32) [][]float32{
		"gave 11 rows for 12 traces": func(l [][]float32) [][]float32 { return l[1:] },
		"did not give 3 finite":      func(l [][]float32) [][]float32 { l[0][1] = float32(math.NaN()); return l },
	} {
		attack.spoil = spoil
		_, err := Train(t.Context(), Config{Data: traces, Custom: attack})
		require.ErrorContains(t, err, want)
	}
}
