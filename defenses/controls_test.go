package defenses_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

func defend(t *testing.T, d defenses.Defense, traces dataset.Set, draw defenses.Draw) dataset.Set {
	t.Helper()
	defended, _, err := defenses.Apply(t.Context(), d, traces, draw)
	require.NoError(t, err)
	return defended
}

func TestControlsSpendExactlyTheBudget(t *testing.T) {
	traces := dataset.Set{trace(""), trace("I", 4), trace("OII"), trace("OooII", 1, 1, 1, 2, 3)}
	for _, d := range []defenses.Defense{defenses.Random{Overhead: 1.5}, defenses.Dump{Overhead: 1.5}} {
		defended, costs, err := defenses.Apply(t.Context(), d, traces, defenses.Draw{})
		require.NoError(t, err)
		for i, want := range []int{0, 1 + 1, 3 + 4, 5 + 4} {
			assert.Equal(t, want, defended[i].Len(), "%s, trace %d", d.Name(), i)
		}
		assert.Equal(t, defenses.Costs{BandwidthOverhead: 9.0 / 7}, costs)
	}
	assert.Equal(t, traces, defend(t, defenses.None{}, traces, defenses.Draw{}))
}

func TestDumpPutsEverythingFirst(t *testing.T) {
	defended := defend(t, defenses.Dump{Overhead: 0.5}, dataset.Set{trace("IOII", 2, 3, 4, 5)}, defenses.Draw{})
	assert.Equal(t, trace("ooIOII", 2, 2, 2, 3, 4, 5), defended[0])
}

func TestRandomUsesEverySlotEqually(t *testing.T) {
	const copies = 2000
	var hits [5]int
	for n := range copies {
		defended := defend(t, defenses.Random{Overhead: 0.25}, dataset.Set{trace("IIII")}, defenses.Draw{Copy: n})
		hits[slices.Index(defended[0].Dummy, true)]++
	}
	for slot, count := range hits {
		assert.InDelta(t, copies/5, count, 72, "slot %d", slot) // four standard deviations
	}
}

func TestDrawsDependOnlyOnSeedNameAndCopy(t *testing.T) {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 3, Visits: 5})
	random := defenses.Random{Overhead: 0.3}
	want := defend(t, random, traces, defenses.Draw{Seed: 1, Threads: 1})

	assert.Equal(t, want, defend(t, random, traces, defenses.Draw{Seed: 1, Threads: 7}))
	assert.Equal(t, want[9:], defend(t, random, traces[9:], defenses.Draw{Seed: 1}))
	assert.NotEqual(t, want, defend(t, random, traces, defenses.Draw{Seed: 2}))
	assert.NotEqual(t, want, defend(t, random, traces, defenses.Draw{Seed: 1, Copy: 1}))

	twins := dataset.Set{trace(strings.Repeat("I", 100)), trace(strings.Repeat("I", 100))}
	twins[1].Name = "0-1"
	twins = defend(t, random, twins, defenses.Draw{})
	assert.NotEqual(t, twins[0].Dummy, twins[1].Dummy)
}

func TestFailuresAreReturned(t *testing.T) {
	traces := dataset.Set{trace("OI")}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, d := range []defenses.Defense{defenses.None{}, defenses.Random{Overhead: 1}} {
		_, _, err := defenses.Apply(cancelled, d, traces, defenses.Draw{})
		require.ErrorIs(t, err, context.Canceled)
	}

	_, _, err := defenses.Apply(t.Context(), defenses.Random{}, traces, defenses.Draw{})
	require.ErrorContains(t, err, "defence random: overhead must be above 0")
	_, _, err = defenses.Apply(t.Context(), nil, traces, defenses.Draw{})
	require.EqualError(t, err, "no defence was given")
	_, err = defenses.Dump{Overhead: 1}.Defend(t.Context(), dataset.Set{trace("OI", 1)}, defenses.Draw{})
	require.Error(t, err, "a time is missing")

	failing := defenses.PerTrace("failing", func(dataset.Trace, *rand.Rand) (dataset.Trace, error) {
		return dataset.Trace{}, errors.New("needs times")
	})
	_, _, err = defenses.Apply(t.Context(), failing, traces, defenses.Draw{})
	require.EqualError(t, err, `defence failing: trace "0-0": needs times`)
}

func BenchmarkApplyRandom(b *testing.B) {
	traces := dataset.Synthetic(dataset.SyntheticConfig{})
	for b.Loop() {
		_, _, err := defenses.Apply(b.Context(), defenses.Random{Overhead: 0.3}, traces, defenses.Draw{Threads: 1})
		require.NoError(b, err)
	}
	b.ReportMetric(float64(b.N*traces.Summary().Cells)/b.Elapsed().Seconds(), "cells/s")
}
