package defenses_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

func TestMeasure(t *testing.T) {
	for name, c := range map[string]struct {
		before, after dataset.Set
		want          defenses.Costs
	}{
		"ratios of sums, from any origin, to the last real cell": {
			dataset.Set{trace("OI", 100, 101), trace("OIII", 0, 1, 2, 3)},
			dataset.Set{trace("OoIii", 100, 100, 102, 150, 160), trace("OIII", 0, 1.5, 2, 3)},
			defenses.Costs{BandwidthOverhead: 3.0 / 6, TimeOverhead: 1.0 / 4, MeanDelaySeconds: 1.5 / 6},
		},
		"earlier dummies are neither added nor real": {
			dataset.Set{trace("oOIi", 0, 1, 3, 50)},
			dataset.Set{trace("oOoIi", 0, 1, 1, 4, 90)},
			defenses.Costs{BandwidthOverhead: 0.5, TimeOverhead: 0.5, MeanDelaySeconds: 0.5},
		},
		"a delayed cell falls behind the other direction": {
			dataset.Set{trace("OI", 0, 1)},
			dataset.Set{trace("IO", 1, 2)},
			defenses.Costs{TimeOverhead: 1, MeanDelaySeconds: 1},
		},
		"traces without times do not dilute the delay": {
			dataset.Set{trace("OI", 0, 1), trace("OIII")},
			dataset.Set{trace("OI", 0, 2), trace("OIII")},
			defenses.Costs{TimeOverhead: 1, MeanDelaySeconds: 0.5},
		},
		"unsorted recorded times": {
			dataset.Set{trace("OII", 0, 2, 1)},
			dataset.Set{trace("OIIo", 0, 2, 1, 1)},
			defenses.Costs{BandwidthOverhead: 1.0 / 3},
		},
		"no duration": {dataset.Set{trace("O", 1)}, dataset.Set{trace("O", 3)}, defenses.Costs{MeanDelaySeconds: 2}},
		"no cells":    {dataset.Set{trace("")}, dataset.Set{trace("o", 0)}, defenses.Costs{}},
		"no traces":   {},
	} {
		got, err := defenses.Measure(c.before, c.after)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, got, name)
	}
}

func TestApplyCatchesBrokenDefences(t *testing.T) {
	before := trace("OIIi", 1, 1, 2, 3)
	relabelled := before
	relabelled.Site = "other"
	for want, after := range map[string]dataset.Trace{
		"only 2 of its 3 real cells":    trace("OIii", 1, 1, 2, 3),
		"must be marked as dummies":     trace("OIIiO", 1, 1, 2, 3, 3),
		"changed direction":             trace("OIOi", 1, 1, 2, 3),
		"real cell 0 is out of order":   trace("IOIi", 1, 1, 2, 3),
		"real cell 2 leaves early":      trace("OIIi", 1, 1, 1.5, 3),
		"times run backwards":           trace("OIIi", 1, 5, 2, 3),
		"must have times":               trace("OIIi"),
		"already had were dropped":      trace("OII", 1, 1, 2),
		`as "0-0" of site "other"`:      relabelled,
		"too large to add up":           trace("OIIi", 1, math.MaxFloat64, math.MaxFloat64, math.MaxFloat64),
		"broken gave an invalid result": trace("OIIi", 1, 1, math.NaN(), 3),
	} {
		broken := defenses.PerTrace("broken", func(dataset.Trace, *rand.Rand) (dataset.Trace, error) { return after, nil })
		_, _, err := defenses.Apply(t.Context(), broken, dataset.Set{before}, defenses.Draw{})
		require.ErrorContains(t, err, want)
	}

	_, err := defenses.Measure(dataset.Set{trace("OI")}, dataset.Set{trace("IO")})
	require.ErrorContains(t, err, "out of order")
	_, err = defenses.Measure(dataset.Set{before}, nil)
	require.EqualError(t, err, "1 traces became 0")
}
