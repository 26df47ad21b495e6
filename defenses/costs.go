package defenses

import (
	"errors"
	"fmt"
	"math"

	"github.com/frugal-wf/frugal/dataset"
)

// Costs is what one defence added to a set. Each figure is a ratio of sums over the traces, and 0 when there is nothing
// to divide by. Dummies that the input already had count neither as added nor as real, and traces without times take
// no part in the two time costs.
type Costs struct {
	// BandwidthOverhead is the added dummies over the real cells.
	BandwidthOverhead float64 `json:"bandwidth_overhead"`
	// TimeOverhead is how much later the last real cell leaves, over the time from the first real cell to the last.
	TimeOverhead float64 `json:"time_overhead"`
	// MeanDelaySeconds is how much later a real cell leaves, averaged over all real cells.
	MeanDelaySeconds float64 `json:"mean_delay_seconds"`
}

// Measure returns the cost of turning each original trace into the defended trace at the same position.
//
// It returns an error unless each defended trace keeps its name, its site and every real cell, in order and never
// earlier. The two directions have their own queues, so a cell may fall behind one that travels the other way,
// but only by being delayed.
func Measure(original, defended dataset.Set) (Costs, error) {
	if len(defended) != len(original) {
		return Costs{}, fmt.Errorf("%d traces became %d", len(original), len(defended))
	}
	for _, set := range []dataset.Set{original, defended} {
		if err := set.Validate(); err != nil {
			return Costs{}, err
		}
	}
	var sums costSums
	for i, before := range original {
		if err := sums.add(before, defended[i]); err != nil {
			return Costs{}, fmt.Errorf("trace %q: %w", before.Name, err)
		}
	}
	costs := Costs{
		BandwidthOverhead: ratio(float64(sums.added), float64(sums.realCells)),
		TimeOverhead:      ratio(sums.extraSeconds, sums.loadSeconds),
		MeanDelaySeconds:  ratio(sums.delaySeconds, float64(sums.timedCells)),
	}
	if total := costs.TimeOverhead + costs.MeanDelaySeconds; math.IsNaN(total) || math.IsInf(total, 0) {
		return Costs{}, errors.New("the delays are too large to add up")
	}
	return costs, nil
}

type costSums struct {
	added, realCells, timedCells            int
	extraSeconds, loadSeconds, delaySeconds float64
}

func (s *costSums) add(before, after dataset.Trace) error {
	// Recorded times are not always sorted, so the ends of a load are its extremes.
	start, end, defendedEnd := math.Inf(1), math.Inf(-1), math.Inf(-1)
	err := matchRealCells(before, after, func(was, is float64) {
		start, end, defendedEnd = min(start, was), max(end, was), max(defendedEnd, is)
		s.delaySeconds += is - was
	})
	if err != nil {
		return err
	}
	cells := RealCells(before)
	s.added += after.Len() - before.Len()
	s.realCells += cells
	if before.Times != nil && cells > 0 {
		s.timedCells += cells
		s.loadSeconds += end - start
		s.extraSeconds += defendedEnd - end
	}
	return nil
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
