package surakav

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/online"
)

// maxExchanges is the paper's 1,400 bursts.
const maxExchanges = 700

// corpus is the training traces as the networks see them.
type corpus struct {
	loads   [][]online.Exchange
	classOf []int64
	classes int
	scale   online.BurstScale
	// gaps holds the seconds from the start of each outgoing burst to that of the next.
	gaps []float64
}

func newCorpus(traces dataset.Set) (*corpus, error) {
	if err := online.CheckTimed(traces); err != nil {
		return nil, fmt.Errorf("surakav: %w", err)
	}
	c, classOf := &corpus{}, map[string]int64{}
	for _, trace := range traces {
		if trace.Failed() {
			continue
		}
		load, starts := exchanges(trace)
		if len(load) == 0 {
			continue
		}
		if _, known := classOf[trace.Site]; !known {
			classOf[trace.Site] = int64(len(classOf))
		}
		c.loads, c.classOf = append(c.loads, load), append(c.classOf, classOf[trace.Site])
		for i := 1; i < len(starts); i++ {
			if gap := starts[i] - starts[i-1]; gap > 0 {
				c.gaps = append(c.gaps, gap)
			}
		}
	}
	if len(c.gaps) == 0 {
		return nil, errors.New("surakav: there is nothing to imitate: no trace of 50 cells or more has two requests, at different times, that were both answered")
	}
	c.classes, c.scale = len(classOf), scaleOf(c.loads)
	return c, nil
}

// exchanges pairs each outgoing burst with the incoming one after it, and says when each pair began.
// Cells before the first request and after the last reply belong to no pair.
func exchanges(t dataset.Trace) (load []online.Exchange, starts []float64) {
	for i, direction := range t.Directions {
		if direction == dataset.Outgoing && (i == 0 || t.Directions[i-1] == dataset.Incoming) {
			load, starts = append(load, online.Exchange{}), append(starts, t.Times[i])
		}
		if last := len(load) - 1; direction == dataset.Outgoing {
			load[last].Out++
		} else if last >= 0 {
			load[last].In++
		}
	}
	if last := len(load) - 1; last >= 0 && load[last].In == 0 {
		return load[:last], starts[:last]
	}
	return load, starts
}

// scaleOf covers 95 % of the loads in each respect, as an option of the authors' code does.
// A few extremes would squeeze all the others.
func scaleOf(loads [][]online.Exchange) online.BurstScale {
	var lengths, outs, ins []float64
	for _, load := range loads {
		var largest online.Exchange
		for _, e := range load {
			largest = online.Exchange{Out: max(largest.Out, e.Out), In: max(largest.In, e.In)}
		}
		lengths, outs, ins = append(lengths, float64(len(load))), append(outs, float64(largest.Out)), append(ins, float64(largest.In))
	}
	covering := func(values []float64, limit int) int {
		slices.Sort(values)
		return min(int(stat.Quantile(0.95, stat.Empirical, values, nil)), limit)
	}
	return online.BurstScale{
		Exchanges: covering(lengths, maxExchanges),
		Largest:   online.Exchange{Out: covering(outs, online.MaxBurstCells), In: covering(ins, online.MaxBurstCells)},
	}
}

// sample draws loads with replacement.
func (c *corpus) sample(count int, random *rand.Rand) (loads [][]online.Exchange, classes []int64) {
	for range count {
		i := random.IntN(len(c.loads))
		loads, classes = append(loads, c.loads[i]), append(classes, c.classOf[i])
	}
	return loads, classes
}
