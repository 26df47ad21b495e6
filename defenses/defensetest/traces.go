package defensetest

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
)

const randomTraces = 16

// testTraces returns the awkward traces and some random ones. No time is below 0.
func testTraces(rng *rand.Rand, sites []string) dataset.Set {
	const out, in = dataset.Outgoing, dataset.Incoming
	oneWay := func(direction dataset.Direction) dataset.Trace {
		t := randomCells(rng, 0, 40)
		t.Directions = slices.Repeat([]dataset.Direction{direction}, t.Len())
		return t
	}
	var traces dataset.Set
	sites = append(slices.Clone(sites), "unknown site")
	add := func(name string, t dataset.Trace) {
		t.Name, t.Site = name, sites[len(traces)%len(sites)]
		traces = append(traces, t)
	}
	exchange := []dataset.Direction{out, in, out, in}
	add("empty", dataset.Trace{})
	add("one outgoing cell", dataset.Trace{Directions: exchange[:1], Times: []float64{0}})
	add("one incoming cell", dataset.Trace{Directions: exchange[1:2], Times: []float64{3}})
	add("outgoing only", oneWay(out))
	add("incoming only", oneWay(in))
	add("all at once", dataset.Trace{Directions: slices.Repeat(exchange, 30), Times: make([]float64, 120)})
	add("long pause", dataset.Trace{Directions: exchange, Times: []float64{0, 0.2, 150, 150.2}})
	add("unsorted times", dataset.Trace{Directions: exchange, Times: []float64{0.1, 0, 0.5, 0.4}})
	add("already padded", dataset.Trace{Directions: exchange, Times: []float64{0, 0.2, 0.3, 1}, Dummy: []bool{false, true, true, false}})
	add("Unix times", randomCells(rng, 1.7e9, 100))
	for i := range randomTraces {
		add(fmt.Sprint("random ", i), randomCells(rng, 10*rng.Float64(), 2+rng.IntN(600)))
	}
	return traces
}

// randomCells returns bursts of cells from start on, with shared times, short gaps and a few pauses.
func randomCells(rng *rand.Rand, start float64, cells int) dataset.Trace {
	var t dataset.Trace
	now, direction := start, dataset.Outgoing
	for range cells {
		t.Directions, t.Times = append(t.Directions, direction), append(t.Times, now)
		if turn := rng.Float64(); turn < 0.1 || direction == dataset.Outgoing && turn < 0.5 {
			direction = -direction
		}
		switch gap := rng.Float64(); {
		case gap < 0.01:
			now += rng.ExpFloat64()
		case gap < 0.5:
			now += 0.01 * rng.ExpFloat64()
		}
	}
	return t
}

// withEnding returns the first keep cells of t, and then the ending. It may overwrite t.
func withEnding(t dataset.Trace, keep int, ending dataset.Trace) dataset.Trace {
	t.Directions, t.Times = append(t.Directions[:keep], ending.Directions...), append(t.Times[:keep], ending.Times...)
	if t.Dummy != nil {
		t.Dummy = append(t.Dummy[:keep], make([]bool, ending.Len())...)
	}
	return t
}

// canBeCut reports whether t has a place with a clear before and after.
func canBeCut(t dataset.Trace) bool { return t.Len() > 1 && slices.IsSorted(t.Times) }
