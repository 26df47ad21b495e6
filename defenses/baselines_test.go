package defenses_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/defenses/defensetest"
)

var liveNames = slices.DeleteFunc(defenses.Builtin().Names(), func(name string) bool {
	d, _ := defenses.Builtin().Open(name)
	_, live := d.(defenses.Live)
	return !live
})

func TestLiveDefencesConform(t *testing.T) {
	require.Subset(t, liveNames, []string{"none", "random-live", "wtf-pad", "front", "tamaraw", "cs-buflo", "regulator"})
	others := []string{"front:preset=t2", "front:n=1", "regulator:preset=light", "regulator:c=0,t=0,u=1,n=1", "tamaraw:l=1,speed=0.05",
		"wtf-pad:persistence=0.001", "cs-buflo:interval=0.2"}
	for seed, spec := range slices.Concat(liveNames, others) {
		assert.NoError(t, defensetest.Check(t.Context(), open(t, spec), defensetest.Config{Seed: uint64(seed)}), spec)
	}
}

func TestTraits(t *testing.T) {
	for spec, want := range map[string]defenses.Traits{
		"random":             {WholeTrace: true},
		"random-live":        {Untimed: true},
		"wtf-pad":            {},
		"regulator":          {End: true},
		"front:overhead=0.3": {End: true},
	} {
		assert.Equal(t, want, defenses.TraitsOf(open(t, spec)), spec)
	}
	assert.Equal(t, "nothing", defenses.Traits{Untimed: true}.Told())
	assert.Equal(t, "the site and the end of the load", defenses.Traits{Label: true, End: true}.Told())
}

// burst is a request at time 0, and that many incoming cells at the given time.
func burst(cells int, at float64) dataset.Trace {
	return trace("O"+strings.Repeat("I", cells), append([]float64{0}, slices.Repeat([]float64{at}, cells)...)...)
}

func defendOne(t *testing.T, spec string, load dataset.Trace) dataset.Trace {
	t.Helper()
	return defend(t, open(t, spec), dataset.Set{load}, defenses.Draw{})[0]
}

func TestLiveRandomIsPoissonAndOutgoing(t *testing.T) {
	const cells = 20_000
	got := spell(defendOne(t, "random-live:overhead=0.5", trace(strings.Repeat("I", cells))))
	assert.InDelta(t, 0.5*cells, strings.Count(got, "o"), 400)
	assert.InDelta(t, (1-math.Exp(-0.5))*cells, strings.Count(got, "Io"), 280)
	assert.NotContains(t, got, "i")
}

func TestFrontDrawsRayleighTimesFromEachEndsStart(t *testing.T) {
	var counts, outgoing, incoming []float64
	for _, got := range defend(t, open(t, "front:n=40,wmin=2,wmax=2"), copies(trace("OII", 0, 5, 100), 1000), defenses.Draw{}) {
		counts = append(counts, float64(len(timesOf(got, "o"))))
		outgoing, incoming = append(outgoing, timesOf(got, "o")...), append(incoming, timesOf(got, "i")...)
	}
	assert.Equal(t, []float64{1, 40}, []float64{slices.Min(counts), slices.Max(counts)})
	assert.InDelta(t, 20.5, stat.Mean(counts, nil), 1.5)
	for origin, times := range map[float64][]float64{0: outgoing, 5: incoming} {
		slices.Sort(times)
		for _, x := range []float64{0, 1, 2, 4, 6} {
			assert.InDelta(t, 1-math.Exp(-x*x/8), stat.CDF(origin+x, stat.Empirical, times, nil), 0.015)
		}
	}
}

func TestFrontStopsWithTheLoad(t *testing.T) {
	got := defendOne(t, "front", trace("OII", 0, 1, 3))
	assert.Greater(t, got.Len(), 3)
	assert.Equal(t, 3.0, slices.Max(got.Times))
}

func TestTamarawKeepsItsRatesAndRoundsUp(t *testing.T) {
	got := defendOne(t, "tamaraw:out=1,in=0.25,l=4", trace("OIII", 0, 0.5, 0.5, 1.125))
	assert.Equal(t, "iIIOiIiioioo", spell(got))
	assert.Equal(t, []float64{1, 2, 3, 4}, timesOf(got, "Oo"))
	assert.Equal(t, []float64{0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2}, timesOf(got, "Ii"))
}

func TestRegulatorSurgesAndDecays(t *testing.T) {
	got := defendOne(t, "regulator:r=100,d=0.5,t=1000,n=1,u=4", burst(120, 0.45))
	assert.InDeltaSlice(t, []float64{0.1, 0.2, 0.3, 0.4}, timesOf(got, "i"), 1e-9, "the warm-up, and no budget after it")
	times := timesOf(got, "I")
	assert.Equal(t, 0.45, times[0])
	for i, at := range times[:len(times)-1] {
		require.InDelta(t, 1/(100*math.Pow(0.5, at-0.45)), times[i+1]-at, 1e-9)
	}
	outgoing := timesOf(got, "Oo")
	assert.InDeltaSlice(t, []float64{0.2, 0.4}, outgoing[:2], 1e-9)
	for i, at := range outgoing[2:] {
		require.Equal(t, times[10+4*i+3], at)
	}
	assert.Len(t, outgoing, 2+110/4)

	// The rate stays near its peak for as long as more than a second's worth of cells wait.
	times = timesOf(defendOne(t, "regulator:r=100,d=0.5,t=1", burst(1000, 0)), "I")
	assert.InDelta(t, 8, times[800], 0.1)
	assert.Greater(t, times[999], 10.5)
}

func TestRegulatorBudgetAndDelayCap(t *testing.T) {
	load := burst(10, 0)
	load.Directions, load.Times = append(load.Directions, dataset.Outgoing), append(load.Times, 30)
	var budgets []int
	for _, got := range defend(t, open(t, "regulator:n=20,c=1.5"), copies(load, 300), defenses.Draw{}) {
		budgets = append(budgets, len(timesOf(got, "i")))
		require.Equal(t, 31.5, got.Times[got.Len()-1])
	}
	assert.Equal(t, []int{0, 19}, []int{slices.Min(budgets), slices.Max(budgets)})
}

func TestCSBuFLOAdaptsAndPadsToAPowerOfTwo(t *testing.T) {
	load := burst(1, 0)
	for i := range 1499 { // a little faster than the fastest sending
		load.Directions, load.Times = append(load.Directions, dataset.Incoming), append(load.Times, float64(i)*0.05)
	}
	for _, got := range defend(t, open(t, "cs-buflo"), copies(load, 5), defenses.Draw{}) {
		times := timesOf(got, "Ii")
		assert.Len(t, times, 2048)
		assert.InDelta(t, 0.0625, (times[2047]-times[1047])/1000, 0.006)
	}
	// After two quiet seconds an end stops, and new data starts it again.
	times := timesOf(defendOne(t, "cs-buflo", trace("III", 0, 0, 100)), "Ii")
	resumed := slices.IndexFunc(times, func(at float64) bool { return at > 10 })
	assert.Greater(t, times[resumed-1], 2.0)
	assert.Greater(t, times[resumed], 100.0)
	assert.Zero(t, resumed%2)
	assert.Zero(t, len(times)%(1<<bits.Len(3)))
}

func TestWTFPADFollowsItsHistograms(t *testing.T) {
	d := open(t, "wtf-pad").(defenses.Live)
	var dummies, gaps []float64
	const loads = 3000
	for i := range uint64(loads) {
		client := d.Client("", rand.New(rand.NewPCG(i, 1)))
		require.Zero(t, client.Step(event{Kind: defenses.Start}))
		require.Zero(t, client.Step(event{Kind: defenses.ReceivedDummy}), "only a real cell ends idleness")
		a := client.Step(event{Kind: defenses.Queued, Waiting: 1})
		require.Equal(t, 1, a.Send)
		sent := 0.0
		for ; a.Wake > 0; sent++ {
			now := a.Wake
			if a = client.Step(event{Kind: defenses.Timer, Now: now}); a.Wake > 0 {
				gaps = append(gaps, a.Wake-now)
			}
			require.Equal(t, 1, a.Send)
		}
		dummies = append(dummies, sent)
	}
	// Nine fake bursts are expected before the burst histogram gives infinity, each of 21 cells.
	assert.InDelta(t, 9*21, stat.Mean(dummies, nil), 15)
	assert.InDelta(t, 0.07, stat.Mean(gaps, nil), 0.005, "the positive part of N(0.061, 0.04), in bins")
}

func TestNothingIsAllocatedPerCell(t *testing.T) {
	load := dataset.Trace{Name: "long"}
	for i := range 50_000 {
		load.Directions, load.Times = append(load.Directions, []dataset.Direction{1, -1, -1, -1}[i%4]), append(load.Times, float64(i)/100)
	}
	for _, name := range liveNames {
		d := open(t, name)
		allocations := testing.AllocsPerRun(2, func() { defend(t, d, dataset.Set{load}, defenses.Draw{Threads: 1}) })
		// The race detector empties the pool of buffers at random, and they then grow again in a few dozen steps each.
		assert.Less(t, allocations, 300.0, name)
	}
}

// BenchmarkLive reports the cells that one core emits: simulated, and with the checks and costs of Apply too.
func BenchmarkLive(b *testing.B) {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 10, Visits: 10})
	for _, name := range slices.DeleteFunc(slices.Clone(liveNames), func(name string) bool { return name == "none" }) {
		d := open(b, name)
		measure := func(run func(defenses.Draw) (dataset.Set, error)) func(*testing.B) {
			return func(b *testing.B) {
				b.ReportAllocs()
				cells := 0
				for draw := (defenses.Draw{Threads: 1}); b.Loop(); draw.Copy++ {
					defended, err := run(draw)
					require.NoError(b, err)
					for _, t := range defended {
						cells += t.Len()
					}
				}
				b.ReportMetric(float64(cells)/b.Elapsed().Seconds(), "cells/s")
			}
		}
		b.Run(name+"/simulate", measure(func(draw defenses.Draw) (dataset.Set, error) { return d.Defend(b.Context(), traces, draw) }))
		b.Run(name+"/apply", measure(func(draw defenses.Draw) (dataset.Set, error) {
			defended, _, err := defenses.Apply(b.Context(), d, traces, draw)
			return defended, err
		}))
	}
}
