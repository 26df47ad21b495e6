package online

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/defenses/defensetest"
)

// savedModels saves the test defences, and returns a function that opens one with further settings.
func savedModels(t *testing.T) func(name, settings string) (defenses.Defense, error) {
	dir := t.TempDir()
	for _, m := range allModels(t) {
		require.NoError(t, m.Save(filepath.Join(dir, m.Name()), false))
	}
	var catalogue defenses.Catalogue
	AddTo(&catalogue)
	return func(name, settings string) (defenses.Defense, error) {
		if settings == "" {
			return catalogue.Open(filepath.Join(dir, name))
		}
		return catalogue.Open(name + ":model=" + filepath.Join(dir, name) + "," + settings)
	}
}

func TestConformance(t *testing.T) {
	open := savedModels(t)
	for i, spec := range [][2]string{
		{FrugalKind, ""}, {FrugalKind, "profile=pooled,overhead=2"},
		{PaletteKind, ""}, {PaletteKind, "slot-share=0.001,pause-every=1,lookahead=1000"}, {PaletteKind, "slot-share=1,pause-every=1000,lookahead=1"},
		{SurakavKind, ""}, {SurakavKind, "delta=1,skip=1,max-gap=10"},
	} {
		t.Run(spec[0]+" "+spec[1], func(t *testing.T) {
			d, err := open(spec[0], spec[1])
			require.NoError(t, err)
			assert.NoError(t, defensetest.Check(t.Context(), d, defensetest.Config{Seed: uint64(i), Sites: synthetic.Sites()}))
		})
	}
}

func TestOnlyFrugalRunsWithoutTimes(t *testing.T) {
	untimed := withoutTimes(synthetic)
	for _, d := range []defenses.Defense{testPalette(t), testSurakav(t)} {
		_, err := d.Defend(t.Context(), untimed, defenses.Draw{})
		require.ErrorIs(t, err, defenses.ErrNeedsTimes)
	}
	_, err := TrainPalette(t.Context(), untimed, PaletteTraining{SetSize: 3})
	require.ErrorIs(t, err, defenses.ErrNeedsTimes)

	want, _ := apply(t, testFrugal(t), synthetic...)
	got, _ := apply(t, testFrugal(t), untimed...)
	assert.Equal(t, withoutTimes(want), got)
}

func TestOverheadIsFitted(t *testing.T) {
	open := savedModels(t)
	for name, overheads := range map[string][]string{FrugalKind: {"0.5", "2"}, PaletteKind: {"0.5", "2"}, SurakavKind: {"0.5", "1"}} {
		for _, overhead := range overheads {
			d, err := open(name, "overhead="+overhead)
			require.NoError(t, err)
			d, _, err = defenses.Fit(t.Context(), d, synthetic, defenses.Draw{Seed: 1})
			require.NoError(t, err)
			_, costs := apply(t, d, synthetic...)
			assert.InEpsilon(t, map[string]float64{"0.5": 0.5, "1": 1, "2": 2}[overhead], costs.BandwidthOverhead, 0.03, name)
		}
	}
	_, err := testSurakav(t).Fit(t.Context(), 9, synthetic, defenses.Draw{})
	assert.ErrorContains(t, err, "the nearest is")
}

func TestBadSpecsAreExplained(t *testing.T) {
	open := savedModels(t)
	for want, spec := range map[string][2]string{
		"valid keys: model, overhead, profile":  {FrugalKind, "pooled=1"},
		`"" is not one of site, pooled`:         {FrugalKind, "profile="},
		"overhead: 30 is out of range":          {FrugalKind, "overhead=30"},
		"give overhead or slot-share, not both": {PaletteKind, "overhead=1,slot-share=0.2"},
		"lookahead: 0 is out of range":          {PaletteKind, "lookahead=0"},
		"give only one of delta":                {SurakavKind, "overhead=1,delta=0.2"},
		"skip: NaN is out of range":             {SurakavKind, "skip=nan"},
	} {
		_, err := open(spec[0], spec[1])
		require.ErrorContains(t, err, want)
	}
	var catalogue defenses.Catalogue
	AddTo(&catalogue)
	_, err := catalogue.Open("palette:overhead=0.3")
	assert.ErrorContains(t, err, "frugal train --defense palette")
}

func TestOtherSettingsLeaveTheOriginalAlone(t *testing.T) {
	s := testSurakav(t)
	fitted, err := s.Fit(t.Context(), 0.5, synthetic, defenses.Draw{})
	require.NoError(t, err)
	assert.NotEqual(t, 0.4, *fitted.Config().Delta)
	*s.Config().Delta = 7
	assert.Equal(t, 0.4, *s.Config().Delta)
}

func TestAllocationsDoNotGrowWithTheLoad(t *testing.T) {
	for _, d := range allModels(t) {
		allocations := func(cells int) float64 {
			traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 1, Visits: 1, MeanCells: cells})
			return testing.AllocsPerRun(20, func() {
				_, err := d.Defend(t.Context(), traces, defenses.Draw{Threads: 1})
				require.NoError(t, err)
			})
		}
		// The margin is for the simulator's pooled buffers, which the race detector throws away at random.
		assert.Less(t, allocations(20_000), allocations(200)+60, d.Name())
	}
}

// BenchmarkSimulate reports the cells that one core emits.
func BenchmarkSimulate(b *testing.B) {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 6, Visits: 10, MeanCells: 1800})
	for _, d := range allModels(b) {
		b.Run(d.Name(), func(b *testing.B) {
			b.ReportAllocs()
			cells := 0
			for draw := (defenses.Draw{Threads: 1}); b.Loop(); draw.Copy++ {
				defended, err := d.Defend(b.Context(), traces, draw)
				require.NoError(b, err)
				for _, t := range defended {
					cells += t.Len()
				}
			}
			b.ReportMetric(float64(cells)/b.Elapsed().Seconds(), "cells/s")
		})
	}
}
