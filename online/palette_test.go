package online

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

func TestAlikeSitesShareASet(t *testing.T) {
	var traces dataset.Set
	for site, cells := range []int{10, 500, 11, 501, 12, 502, 13} {
		traces = append(traces, joined(fmt.Sprint(site), burstAt(100, out, 1), burstAt(101, in, cells), burstAt(181, in, 9000)))
	}
	traces = append(traces, joined(dataset.Unmonitored, burstAt(0, in, 3)), dataset.Trace{Site: "0"})
	for seed := range uint64(8) {
		p, err := TrainPalette(t.Context(), traces, PaletteTraining{SetSize: 3, Seed: seed})
		require.NoError(t, err)
		assert.ElementsMatch(t, [][]string{{"0", "2", "4", "6"}, {"1", "3", "5"}}, p.Sets())

		large := p.patterns[p.setOf["1"]]
		assert.Equal(t, 3.0, large.activity.row(in)[12], "a second is in the 13th slot")
		assert.Equal(t, 6.0, floats.Sum(large.activity), "cells after 80 s are not counted")
		assert.Greater(t, large.cells.row(in)[12], 13.0)
		assert.Equal(t, 1.0, large.cells.row(in)[13])
	}
}

func TestPaletteTrainingRefusesWhatItCannotDo(t *testing.T) {
	_, err := TrainPalette(t.Context(), synthetic, PaletteTraining{})
	require.ErrorContains(t, err, "set-size is 30, but the traces have only 6")
	_, err = TrainPalette(t.Context(), synthetic, PaletteTraining{SetSize: -1})
	require.ErrorContains(t, err, "out of range")
	_, err = TrainPalette(t.Context(), dataset.Set{{Site: "a"}}, PaletteTraining{SetSize: 1})
	require.ErrorContains(t, err, "no cells")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = TrainPalette(ctx, synthetic, PaletteTraining{SetSize: 3})
	assert.ErrorIs(t, err, context.Canceled)
}

// shrinkByAdam is the published procedure for one slot, with the gradient taken by finite differences.
func shrinkByAdam(counts []float64, weight float64) float64 {
	peak := slices.Max(counts)
	floor := min(peak, 10)
	size := func(p [2]float64) float64 { return max(peak*sigmoid(p[0]), floor) - floor*sigmoid(p[1]) }
	loss := func(p [2]float64) (sum float64) {
		for _, count := range counts {
			sum += 0.5*max(count-size(p), 0) + max(size(p)-count, 10)
		}
		return sum
	}
	var first, second [2]float64
	p := [2]float64{weight, 0}
	for step := 1.0; step <= 10_000; step++ {
		for i := range p {
			nudged := p
			nudged[i] += 1e-6
			gradient := (loss(nudged) - loss(p)) / 1e-6
			first[i], second[i] = 0.9*first[i]+0.1*gradient, 0.999*second[i]+0.001*gradient*gradient
			p[i] -= 1e-4 * first[i] / (1 - math.Pow(0.9, step)) / (math.Sqrt(second[i]/(1-math.Pow(0.999, step))) + 1e-8)
		}
	}
	return math.Ceil(size(p))
}

func TestShrinkingEndsWhereAdamDoes(t *testing.T) {
	for _, counts := range [][]float64{{1, 2, 3}, {2, 5, 5, 9, 20, 30, 200}, {90, 95, 100}} {
		for _, weight := range []float64{-2, 0.1, 1.5} {
			assert.InDelta(t, shrinkByAdam(counts, weight), shrink(counts, weight, 1), 1+0.02*slices.Max(counts), "%v from %v", counts, weight)
		}
	}
}

// steadyPalette has one set for each size, with that many cells in every slot. Site i is in set i.
func steadyPalette(t *testing.T, cfg PaletteConfig, sizes ...float64) *Palette {
	p := &Palette{setOf: map[string]int{}}
	for set, size := range sizes {
		p.setOf[fmt.Sprint(set)] = set
		p.patterns = append(p.patterns, pattern{slices.Repeat(matrix{size}, 2*paletteSlots), slices.Repeat(matrix{1}, 2*paletteSlots)})
	}
	p, err := p.With(cfg)
	require.NoError(t, err)
	return p
}

// perSlot counts one direction's cells by the slot that sent them.
func perSlot(t dataset.Trace, direction dataset.Direction) map[int]int {
	counts := map[int]int{}
	for i, time := range t.Times {
		if t.Directions[i] == direction {
			counts[int(math.Ceil(time/slotSeconds-1e-9))-2]++
		}
	}
	return counts
}

func TestPaletteSendsItsPatternUntilItPauses(t *testing.T) {
	p := steadyPalette(t, PaletteConfig{SlotShare: 1, PauseEvery: 3, Lookahead: 1}, 7, 2)
	defended, _ := apply(t, p, joined("1", burstAt(0, out, 5), burstAt(0.1, in, 2), burstAt(0.1, out, 13), burstAt(0.2, in, 70), burstAt(80.05, out, 1)))
	assert.Equal(t, map[int]int{0: 5, 1: 10, 2: 3, 3: 2, 1000: 2, 1001: 2, 1002: 2}, perSlot(defended[0], out),
		"the whole first queue, ten early, the rest, padding up to a multiple of three, and the pattern again after 80 s")
	assert.Equal(t, map[int]int{1: 2, 2: 30, 3: 30, 4: 10, 5: 2, 6: 2}, perSlot(defended[0], in), "the bridge follows the client's set")
}

func TestPaletteChoosesItsShareOfSlotsAndJittersCells(t *testing.T) {
	p := steadyPalette(t, PaletteConfig{SlotShare: 0.25, PauseEvery: 999}, 40)
	defended, _ := apply(t, p, joined("0", burstAt(0, out, 1)))
	slots := perSlot(defended[0], out)
	delete(slots, 0)
	assert.InDelta(t, 250, len(slots), 1)

	var delays []float64
	for _, time := range defended[0].Times {
		delays = append(delays, time-slotSeconds*(math.Ceil(time/slotSeconds-1e-9)-1))
	}
	slices.Sort(delays)
	for _, share := range []float64{0.1, 0.5, 0.9} {
		assert.InEpsilon(t, 0.03*math.Sqrt(-2*math.Log(1-share)), stat.Quantile(share, stat.Empirical, delays, nil), 0.04)
	}
}

func TestAnUnknownSiteOrNoteTakesARandomSet(t *testing.T) {
	p, rng := steadyPalette(t, PaletteConfig{}, 1, 2, 3), testRand()
	notes, sets := map[uint32]bool{}, map[int]bool{}
	for range 50 {
		notes[p.Client("unknown", rng).Step(defenses.Event{Kind: defenses.Start}).Note] = true
		bridge := p.Bridge(rng)
		bridge.Step(defenses.Event{Kind: defenses.Start, Note: math.MaxUint32})
		sets[bridge.(*paletteEnd).set] = true
	}
	assert.Equal(t, map[uint32]bool{1: true, 2: true, 3: true}, notes)
	assert.Len(t, sets, 3)
}
