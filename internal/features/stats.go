package features

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/dataset"
)

// maxSeconds caps times, at about 30,000 years, so that every feature fits float32 and every second has a number.
const maxSeconds = 1e12

// cells is a trace, or one direction of it.
type cells struct {
	// positions has each cell's index in the trace.
	positions []float64
	// times are in ascending order, whatever the order of the cells.
	times []float64
}

func splitCells(t dataset.Trace) (in, out, all cells) {
	withRoom := func(count int) cells { return cells{make([]float64, 0, count), make([]float64, 0, count)} }
	sent := int(outgoing(t.Directions))
	in, out, all.times = withRoom(t.Len()-sent), withRoom(sent), make([]float64, 0, t.Len())
	var origin float64
	if len(t.Times) > 0 {
		origin = slices.Min(t.Times)
	}
	for i, d := range t.Directions {
		var seconds float64
		if i < len(t.Times) {
			seconds = min(t.Times[i]-origin, maxSeconds)
		}
		side := &in
		if d == dataset.Outgoing {
			side = &out
		}
		side.positions, side.times = append(side.positions, float64(i)), append(side.times, seconds)
		all.times = append(all.times, seconds)
	}
	slices.Sort(in.times)
	slices.Sort(out.times)
	slices.Sort(all.times)
	return in, out, all
}

func (c cells) count() float64 { return float64(len(c.times)) }

// gapStats returns the maximum, mean, deviation and third quartile of the times between cells.
func (c cells) gapStats() [4]float64 {
	gaps := differences(c.times)
	if len(gaps) == 0 {
		return [4]float64{}
	}
	mean, std := meanStd(gaps)
	const third = 0.75
	sortAround(gaps, int(third*float64(len(gaps)-1)))
	return [4]float64{slices.Max(gaps), mean, std, quantile(gaps, third)}
}

// sortAround puts the values at k and k+1 where sorting would, in a fraction of the time.
func sortAround(values []float64, k int) {
	// The rounds are limited, since some orders would make each take off only a few values.
	for range 2 * bits.Len(uint(len(values))) {
		if len(values) < 16 {
			break
		}
		pivot := values[len(values)/2]
		below := moveToFront(values, pivot)
		if below == 0 { // equal values are common, and must make progress too
			if below = moveToFront(values, math.Nextafter(pivot, math.Inf(1))); k+1 < below {
				return
			}
		}
		switch {
		case k+1 < below:
			values = values[:below]
		case k >= below:
			values, k = values[below:], k-below
		default:
			sortAround(values[below:], 0)
			values = values[:below]
		}
	}
	slices.Sort(values)
}

// moveToFront moves the values below a limit to the front, and counts them. It compiles without a branch on them.
func moveToFront(values []float64, limit float64) (count int) {
	for i, value := range values {
		values[i], values[count] = values[count], value
		step := 0
		if value < limit {
			step = 1
		}
		count += step
	}
	return count
}

func (c cells) quartiles() []float64 {
	return []float64{quantile(c.times, 0.25), quantile(c.times, 0.5), quantile(c.times, 0.75), quantile(c.times, 1)}
}

func differences(values []float64) []float64 {
	if len(values) == 0 {
		return nil
	}
	return floats.SubTo(make([]float64, len(values)-1), values[1:], values[:len(values)-1])
}

func outgoing(directions []dataset.Direction) (count float64) {
	for _, d := range directions {
		if d == dataset.Outgoing {
			count++
		}
	}
	return count
}

// outgoingPerRun counts the outgoing cells in each run of size cells.
func outgoingPerRun(directions []dataset.Direction, size int) (counts []float64) {
	for run := range slices.Chunk(directions, size) {
		counts = append(counts, outgoing(run))
	}
	return counts
}

// ends returns the first and the last 30 cells.
func ends(directions []dataset.Direction) [2][]dataset.Direction {
	n := min(30, len(directions))
	return [2][]dataset.Direction{directions[:n], directions[len(directions)-n:]}
}

// meanStd uses the population form. Like every statistic here, it is 0 for no values.
func meanStd(values []float64) (mean, std float64) {
	if len(values) == 0 {
		return 0, 0
	}
	mean, variance := stat.PopMeanVariance(values, nil)
	return mean, math.Sqrt(max(0, variance))
}

func quantile(sorted []float64, p float64) float64 { return quantileAfterZeros(0, sorted, p) }

// quantileAfterZeros is the quantile of a number of zeros followed by sorted values.
// It interpolates as NumPy does, which none of gonum's kinds do.
func quantileAfterZeros(zeros float64, sorted []float64, p float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	at := func(i float64) float64 {
		if i < zeros {
			return 0
		}
		return sorted[min(int(i-zeros), len(sorted)-1)]
	}
	i, fraction := math.Modf(p * (zeros + float64(len(sorted)) - 1))
	return at(i) + fraction*(at(i+1)-at(i))
}

// padded cuts the values to n, or fills them up with zeros.
func padded(values []float64, n int) []float64 {
	out := make([]float64, n)
	copy(out, values)
	return out
}
