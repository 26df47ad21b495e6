package features

import (
	"math"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/numeric"
)

// cellBytes is the size that the published features give a cell.
const cellBytes = 512

// CUMUL returns the 104 features of Panchenko and others (NDSS 2016), unscaled: the cells and bytes in each direction,
// and the running sum of the bytes, incoming ones positive, at 100 even steps.
func CUMUL(t dataset.Trace) []float32 {
	curve := cumulative(t.Directions, 100, func(d dataset.Direction) float64 { return -cellBytes * float64(d) })
	return numeric.Convert[float32](append(totals(t.Directions), curve...))
}

func totals(directions []dataset.Direction) []float64 {
	out := outgoing(directions)
	in := float64(len(directions)) - out
	return []float64{in, out, in * cellBytes, out * cellBytes}
}

// cumulative interpolates the running sum of the cells' values at n even steps, the last of which is the trace's end.
func cumulative(directions []dataset.Direction, n int, value func(dataset.Direction) float64) []float64 {
	curve := make([]float64, n)
	sum, next := 0.0, 0
	for i := range curve {
		whole, fraction := math.Modf(float64((i+1)*len(directions)) / float64(n))
		for ; next < int(whole); next++ {
			sum += value(directions[next])
		}
		curve[i] = sum
		if fraction > 0 {
			curve[i] += fraction * value(directions[next])
		}
	}
	return curve
}
