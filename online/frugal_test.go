package online

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// shape spells a trace: o and i for real cells, and + for an outgoing dummy.
func shape(t dataset.Trace) string {
	var text strings.Builder
	for i, direction := range t.Directions {
		text.WriteString(map[[2]bool]string{{true, false}: "o", {false, false}: "i", {true, true}: "+"}[[2]bool{direction == out, t.Dummy[i]}])
	}
	return text.String()
}

// planted has profiles in which site "first" puts all dummies in slot 0, "late" in slot 3, and unmonitored loads in 1.
func planted(t *testing.T, cfg FrugalConfig) *Frugal {
	agent := defenses.PerTrace("planted", func(t dataset.Trace, _ *rand.Rand) (dataset.Trace, error) {
		return defenses.InsertOutgoing(t, map[string][]int{"first": {500}, "late": {0, 0, 0, 500}, dataset.Unmonitored: {0, 500}}[t.Site]), nil
	})
	load := func(site string, cells int) dataset.Trace { return joined(site, burstAt(0, in, cells)) }
	f, err := BuildFrugal(t.Context(), agent, dataset.Set{load("first", 4), load("late", 6), load("late", 10), load(dataset.Unmonitored, 280), load("bare", 0)}, defenses.Draw{})
	require.NoError(t, err)
	f, err = f.With(cfg)
	require.NoError(t, err)
	return f
}

func fourCells(site string) dataset.Trace {
	return joined(site, burstAt(0, out, 1), burstAt(1, in, 2), burstAt(2, out, 1))
}

func TestAVisitFollowsItsSitesProfile(t *testing.T) {
	f := planted(t, FrugalConfig{Overhead: 0.5})
	assert.Equal(t, []string{"first", "late"}, f.Sites())
	defended, costs := apply(t, f, fourCells("first"), fourCells("late"), joined("late", burstAt(0, out, 1)))
	assert.Equal(t, "++oiio", shape(defended[0]))
	assert.Equal(t, "oii++++o", shape(defended[1]), "the budget is half of the site's mean load, not of this one")
	assert.Equal(t, "o++++", shape(defended[2]), "a short load gets the rest at its end")
	assert.Zero(t, costs.MeanDelaySeconds)
}

func TestThePooledProfileServesUnknownSitesAndCanBeForced(t *testing.T) {
	const pooled = `^\++o\++ii\++o$`
	bySite, forced := planted(t, FrugalConfig{Overhead: 1}), planted(t, FrugalConfig{Overhead: 1, Profile: "pooled"})
	for f, sites := range map[*Frugal][]string{bySite: {"unknown", "bare", "", dataset.Unmonitored}, forced: {"first", "late"}} {
		for _, site := range sites {
			defended, _ := apply(t, f, fourCells(site))
			assert.Regexp(t, pooled, shape(defended[0]), site)
			assert.Equal(t, 4+300/5, defended[0].Len(), site)
		}
	}
	assert.True(t, bySite.Traits().Label)
	assert.False(t, forced.Traits().Label)
}

func TestDrawsAreDirichletMultinomial(t *testing.T) {
	const budget, total, share = 50, 8.0, 0.25
	p, rng := newProfile([]float64{0, total * share, 0, total * (1 - share)}, 0), testRand()
	counts := make([]float64, 10_000)
	for i := range counts {
		drawn := p.draw(budget, rng)
		require.Equal(t, []int32{0, drawn[1], 0, budget - drawn[1]}, drawn)
		counts[i] = float64(drawn[1])
	}
	mean, variance := stat.MeanVariance(counts, nil)
	assert.InEpsilon(t, budget*share, mean, 0.02)
	assert.InEpsilon(t, budget*share*(1-share)*(budget+total)/(1+total), variance, 0.05)
}

func TestProfilesNeedAnAgentThatOnlyAddsOutgoingCells(t *testing.T) {
	front, err := defenses.Builtin().Open("front")
	require.NoError(t, err)
	for want, agent := range map[string]defenses.Defense{"adds incoming": front, "no dummy": defenses.None{}, "no defence": nil} {
		_, err := BuildFrugal(t.Context(), agent, synthetic, defenses.Draw{})
		require.ErrorContains(t, err, want)
	}
	_, err = BuildFrugal(t.Context(), defenses.Random{Overhead: 1}, nil, defenses.Draw{})
	assert.ErrorContains(t, err, "no dummy")
}
