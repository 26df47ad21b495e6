package attacks

import (
	"math"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
)

// The view of rates has a row for each second up to 48 s, and its last row starts after half an hour.
const (
	evenRateRows, rateRows = 48, 64
	// A row ends with its incoming cells on a scale of rateSteps, each √2 times the one before.
	rateMeasures, rateSteps = 13, 24
	rateChannels            = rateMeasures + rateSteps
)

// second counts the cells of one row of the view of rates.
type second struct {
	// incoming has the two halves of the second.
	incoming [2]float32
	outgoing float32
	// unprompted is the outgoing cells that do not leave with an incoming one. A client that follows the bridge's pace
	// sends them only for reasons of its own.
	unprompted float32
}

func (s second) received() float32 { return s.incoming[0] + s.incoming[1] }

// bySecond counts a trace's cells, up to the last row that has any. The seconds begin just before the first incoming
// cell, so that they are in step with a defence that changes its rate by the clock.
func bySecond(t dataset.Trace) []second {
	const lead, prompt = 0.035, 0.001 // seconds
	c, origin := newClock(t), 0.0
	if first := slices.Index(t.Directions, dataset.Incoming); first >= 0 {
		origin = math.Mod(c.at(first), 1) - lead
	}
	seconds, rows, heard := make([]second, rateRows), 0, math.Inf(-1)
	for cell, direction := range t.Directions {
		now := c.at(cell)
		half := place(2*max(now-origin, 0), 2*evenRateRows, 2*rateRows)
		s := &seconds[half/2]
		if rows = max(rows, half/2+1); direction == dataset.Incoming {
			s.incoming[half%2], heard = s.incoming[half%2]+1, now
		} else if s.outgoing++; now-heard > prompt {
			s.unprompted++
		}
	}
	return seconds[:rows]
}

// byRate fills the view that a defence which paces cells leaves to an attacker: its rates, how they change, and when
// they stop. The scale lets a network give each rate its own meaning, which it is slow to learn from a count.
func byRate(t dataset.Trace, values []float32) {
	seconds := bySecond(t)
	var total, sofar, before float32
	for _, s := range seconds {
		total += s.received()
	}
	for i, s := range seconds {
		row, in := values[i*rateChannels:][:rateChannels], s.received()
		sofar += in
		copy(row, []float32{
			squash(s.incoming[0]) / 2, squash(s.incoming[1]) / 2, min(in/300, 4), squash(s.outgoing) / 2, squash(s.unprompted),
			squash(in) - squash(before), squash(sofar / 100), min(sofar/2000, 8), squash((total - sofar) / 100), min((total-sofar)/2000, 8),
			float32(i) / 10, float32(len(seconds)-i) / 10, squash(float32(i)),
		})
		before = in
		step, beyond := math.Modf(min(2*math.Log2(float64(max(in, 1))), rateSteps-1.001))
		row[rateMeasures+int(step)], row[rateMeasures+int(step)+1] = float32(2-2*beyond), float32(2*beyond)
	}
}

// rateTotals returns features for the trees: the highest rates, how often the rate rises and falls, and the time after
// which each share of the highest is never reached again.
func rateTotals(t dataset.Trace) []float32 {
	seconds := bySecond(t)
	rates, unprompted := make([]float32, len(seconds)), make([]float32, len(seconds))
	var rises, falls, silences float32
	for i, s := range seconds {
		if rates[i], unprompted[i] = s.received(), s.unprompted; rates[i] == 0 {
			silences++
		}
		const change = 1.2
		switch {
		case i > 0 && rates[i] > change*rates[i-1]:
			rises++
		case i > 0 && change*rates[i] < rates[i-1]:
			falls++
		}
	}
	highestFirst := func(list []float32) []float32 {
		list = slices.Sorted(slices.Values(list))
		slices.Reverse(list)
		return list
	}
	highest := highestFirst(rates)
	row := []float32{rises, falls, silences, nth(highestFirst(unprompted), 0)}
	for _, rank := range []int{0, 1, 3, 7, 15} {
		row = append(row, nth(highest, rank))
	}
	for _, share := range []float32{0.05, 0.2, 0.5} {
		last := len(rates) - 1
		for last >= 0 && rates[last] < share*highest[0] {
			last--
		}
		row = append(row, float32(last))
	}
	return row
}
