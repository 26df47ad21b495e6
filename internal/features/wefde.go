package features

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/numeric"
)

// Group is a run of related features.
type Group struct {
	Name string
	Size int
}

// parts is a trace, taken apart once for all groups.
type parts struct {
	directions   []dataset.Direction
	in, out, all cells
}

// eachWay joins the features of the outgoing cells' positions and of the incoming ones'.
func eachWay(of func(positions []float64) []float64) func(parts) []float64 {
	return func(p parts) []float64 { return append(of(p.out.positions), of(p.in.positions)...) }
}

// listed is how many cells of each direction WeFDE lists one by one, and the longest interval that it tells apart.
const listed = 300

var wefdeGroups = []struct {
	Group
	of func(parts) []float64
}{
	{Group{"counts", 13}, cellCounts},
	{Group{"times", 24}, timeStatistics},
	{Group{"ngrams", 124}, ngrams},
	{Group{"positions", 604}, eachWay(func(positions []float64) []float64 {
		mean, std := meanStd(positions)
		return append(padded(positions, listed), std, mean)
	})},
	{Group{"intervals", 600}, eachWay(func(positions []float64) []float64 { return padded(differences(positions), listed) })},
	{Group{"interval-counts", 602}, eachWay(intervalCounts)},
	{Group{"merged-interval-counts", 586}, eachWay(func(positions []float64) []float64 {
		c := intervalCounts(positions)
		return slices.Concat(c[:3], []float64{floats.Sum(c[3:6]), floats.Sum(c[6:9]), floats.Sum(c[9:14])}, c[14:])
	})},
	{Group{"distribution", 225}, func(p parts) []float64 {
		runs := padded(outgoingPerRun(p.directions, 30), 200)
		s := denseSeries(runs).summary()
		return slices.Concat(runs, []float64{s.std, s.mean, s.median, s.max}, sumsAndTotal(runs, 10))
	}},
	{Group{"bursts", 11}, bursts},
	{Group{"ends", 24}, endCells},
	{Group{"per-second", 126}, func(p parts) []float64 {
		rates := padded(perSecond(p.all.times).head(100), 100)
		s := denseSeries(rates).summary()
		return slices.Concat(rates, []float64{s.mean, s.std, s.min, s.max, s.median}, sumsAndTotal(rates, 5))
	}},
	{Group{"cumul", 104}, func(p parts) []float64 {
		return slices.Concat(totals(p.directions),
			cumulative(p.directions, 50, func(d dataset.Direction) float64 { return max(0, -cellBytes*float64(d)) }),
			cumulative(p.directions, 50, func(d dataset.Direction) float64 { return max(0, cellBytes*float64(d)) }))
	}},
}

// WeFDEGroups names the features that WeFDE returns, in their order.
func WeFDEGroups() (groups []Group) {
	for _, group := range wefdeGroups {
		groups = append(groups, group.Group)
	}
	return groups
}

// WeFDE returns the 3,043 features of Li, Guo and Hopper (CCS 2018).
func WeFDE(t dataset.Trace) []float32 {
	p := parts{directions: t.Directions}
	p.in, p.out, p.all = splitCells(t)
	var values []float64
	for _, group := range wefdeGroups {
		values = append(values, group.of(p)...)
	}
	return numeric.Convert[float32](values)
}

func cellCounts(p parts) []float64 {
	all, out, in := p.all.count(), p.out.count(), p.in.count()
	outPercent, inPercent := 100*out/max(1, all), 100*in/max(1, all)
	round := func(x, step float64) float64 { return step * math.RoundToEven(x/step) }
	return []float64{
		all, out, in, outPercent, inPercent,
		round(all, 15), round(out, 15), round(in, 15), round(outPercent, 5), round(inPercent, 5),
		all * cellBytes, out * cellBytes, in * cellBytes,
	}
}

func timeStatistics(p parts) []float64 {
	all, out, in := p.all.gapStats(), p.out.gapStats(), p.in.gapStats()
	return slices.Concat(all[:], out[:], in[:], p.all.quartiles(), p.out.quartiles(), p.in.quartiles())
}

// ngrams counts every pattern of 2 to 6 directions, read as a binary number in which outgoing is 1.
func ngrams(p parts) (all []float64) {
	for n := 2; n <= 6; n++ {
		counts, pattern := make([]float64, 1<<n), 0
		for i, d := range p.directions {
			pattern = (2*pattern + int(d+1)/2) & (len(counts) - 1)
			if i >= n-1 {
				counts[pattern]++
			}
		}
		all = append(all, counts...)
	}
	return all
}

// intervalCounts is a histogram of how many cells of the other direction lie between two cells.
func intervalCounts(positions []float64) []float64 {
	counts := make([]float64, listed+1)
	for _, gap := range differences(positions) {
		counts[min(int(gap)-1, listed)]++
	}
	return counts
}

func sumsAndTotal(values []float64, size int) (sums []float64) {
	for run := range slices.Chunk(values, size) {
		sums = append(sums, floats.Sum(run))
	}
	return append(sums, floats.Sum(values))
}

// bursts describes the runs of outgoing cells, which only two incoming cells in a row end.
func bursts(p parts) []float64 {
	var sizes []float64
	for i, position := range p.out.positions {
		if i == 0 || position-p.out.positions[i-1] > 2 {
			sizes = append(sizes, 0)
		}
		sizes[len(sizes)-1]++
	}
	s := denseSeries(sizes).summary()
	values := []float64{s.max, s.mean, float64(len(sizes)), 0, 0, 0}
	for _, size := range sizes {
		for i, limit := range []float64{5, 10, 15} {
			if size > limit {
				values[3+i]++
			}
		}
	}
	return append(values, padded(sizes, 5)...)
}

func endCells(p parts) []float64 {
	var values []float64
	for _, d := range p.directions[:min(20, len(p.directions))] {
		values = append(values, float64(d))
	}
	values = padded(values, 20)
	for _, end := range ends(p.directions) {
		values = append(values, outgoing(end), float64(len(end))-outgoing(end))
	}
	return values
}
