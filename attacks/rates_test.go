package attacks

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/frugal-wf/frugal/dataset"
)

// paced returns a load whose bridge starts late and then sends so many cells in each second, in 20 slots. The client
// answers each second's first cell, and sends one more cell of its own in the last second.
func paced(rates ...int) dataset.Trace {
	const start, slots = 0.63, 20
	t := dataset.Trace{Directions: []dataset.Direction{dataset.Outgoing}, Times: []float64{100}}
	add := func(direction dataset.Direction, at float64) {
		t.Directions, t.Times = append(t.Directions, direction), append(t.Times, 100+start+at)
	}
	for second, rate := range rates {
		for cell := range rate {
			if add(dataset.Incoming, float64(second)+float64(cell*slots/rate)/slots); cell == 0 {
				add(dataset.Outgoing, float64(second))
			}
		}
	}
	add(dataset.Outgoing, float64(len(rates))-0.04)
	return t
}

func TestSecondsAreInStepWithAPacedDefence(t *testing.T) {
	assert.Equal(t, []second{{[2]float32{20, 20}, 2, 1}, {[2]float32{200, 200}, 1, 0}, {}, {[2]float32{2, 2}, 2, 1}}, bySecond(paced(40, 400, 0, 4)))
}

func TestRateTotalsFindTheChangesAndTheStop(t *testing.T) {
	rises, falls, silences, unprompted := float32(2), float32(2), float32(1), float32(1)
	assert.Equal(t, []float32{rises, falls, silences, unprompted, 400, 100, 4, -1, -1, 2, 2, 1}, rateTotals(paced(40, 400, 100, 0, 4)))
	assert.Len(t, rateTotals(dataset.Trace{}), 12)
}

func TestEachRateHasItsPlaceOnTheScale(t *testing.T) {
	values := make([]float32, rateRows*rateChannels)
	byRate(paced(16, 1_000_000), values)
	assert.Equal(t, float32(2), values[rateMeasures+8])
	assert.InDelta(t, 2, values[2*rateChannels-1], 0.01)
}
