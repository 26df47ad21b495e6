package defenses_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

func TestFitReachesTheOverheadAndGivesItsSpec(t *testing.T) {
	training := dataset.Synthetic(dataset.SyntheticConfig{Sites: 5, Visits: 6})
	draw := defenses.Draw{Seed: 3}
	for asked, wantSpec := range map[string]string{
		"front:overhead=0.9,wmax=9":           `^front:wmax=9,n=\d+$`,
		"regulator:overhead=0.9,preset=light": `^regulator:preset=light,n=\d+$`,
		"tamaraw:overhead=0.9":                `^tamaraw:speed=[\d.]{1,7}$`,
		"wtf-pad:overhead=0.9":                `^wtf-pad:persistence=[\d.]{1,8}$`,
	} {
		fitted, spec, err := defenses.Fit(t.Context(), open(t, asked), training, draw)
		require.NoError(t, err)
		assert.Regexp(t, wantSpec, spec)
		assert.Implements(t, (*defenses.Live)(nil), fitted)
		defended, costs, err := defenses.Apply(t.Context(), fitted, training, draw)
		require.NoError(t, err)
		assert.InDelta(t, 0.9, costs.BandwidthOverhead, 0.01, spec)
		assert.Equal(t, defended, defend(t, open(t, spec), training, draw), spec)
	}
}

func TestAnUnfittedDefenceNeverRuns(t *testing.T) {
	d := open(t, "front:overhead=0.3")
	assert.NotImplements(t, (*defenses.Live)(nil), d)
	_, _, err := defenses.Apply(t.Context(), d, dataset.Set{trace("OI", 0, 1)}, defenses.Draw{})
	require.ErrorIs(t, err, defenses.ErrUnfitted)
}

func TestFitLeavesOtherDefencesAlone(t *testing.T) {
	for _, d := range []defenses.Defense{nil, open(t, "front:n=5"), open(t, "random:overhead=0.3")} {
		fitted, spec, err := defenses.Fit(t.Context(), d, nil, defenses.Draw{})
		require.NoError(t, err)
		assert.Equal(t, d, fitted)
		assert.Empty(t, spec)
	}
}

func TestFitSaysWhyItFails(t *testing.T) {
	timed := dataset.Set{burst(500, 1)}
	for _, c := range []struct {
		spec     string
		training dataset.Set
		want     string
	}{
		{"regulator:overhead=0.01", timed, "with regulator:n=1"},
		{"regulator:overhead=10", timed, "no setting costs that on these traces; the nearest is 0.2"},
		{"front:overhead=0.3", nil, "no real cells"},
		{"front:overhead=0.3", dataset.Set{trace("OI")}, "needs times"},
	} {
		_, _, err := defenses.Fit(t.Context(), open(t, c.spec), c.training, defenses.Draw{})
		require.ErrorContains(t, err, c.want)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err := defenses.Fit(cancelled, open(t, "front:overhead=1"), timed, defenses.Draw{})
	require.ErrorIs(t, err, context.Canceled)
}

func TestAKnobNeedsARange(t *testing.T) {
	var catalogue defenses.Catalogue
	catalogue.Add("mine", func(p *defenses.Params) (defenses.Defense, error) {
		p.Int("n", 1)
		p.Knob("n")
		return defenses.None{}, nil
	})
	_, err := catalogue.Open("mine")
	require.ErrorContains(t, err, "its knob n was not read with a range")
}
