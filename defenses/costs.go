package defenses

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/numeric"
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
	if err := original.Validate(); err != nil {
		return Costs{}, err
	}
	return measure(context.Background(), original, defended, 0)
}

// measure is [Measure] for originals that are known to be valid.
func measure(ctx context.Context, original, defended dataset.Set, threads int) (Costs, error) {
	if len(defended) != len(original) {
		return Costs{}, fmt.Errorf("%d traces became %d", len(original), len(defended))
	}
	if err := defended.Validate(); err != nil {
		return Costs{}, err
	}
	each := make([]costSums, len(original))
	if err := eachTrace(ctx, original, threads, func(i int) (err error) {
		each[i], err = costsOf(original[i], defended[i])
		return err
	}); err != nil {
		return Costs{}, err
	}
	var sums costSums
	for _, one := range each { // in order, so that rounding does not depend on the threads
		sums.add(one)
	}
	costs := Costs{
		BandwidthOverhead: numeric.Ratio(float64(sums.added), float64(sums.realCells)),
		TimeOverhead:      numeric.Ratio(sums.extraSeconds, sums.loadSeconds),
		MeanDelaySeconds:  numeric.Ratio(sums.delaySeconds, float64(sums.timedCells)),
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

func (s *costSums) add(other costSums) {
	s.added += other.added
	s.realCells += other.realCells
	s.timedCells += other.timedCells
	s.extraSeconds += other.extraSeconds
	s.loadSeconds += other.loadSeconds
	s.delaySeconds += other.delaySeconds
}

func costsOf(before, after dataset.Trace) (costSums, error) {
	s := costSums{added: after.Len() - before.Len(), realCells: RealCells(before)}
	// Recorded times are not always sorted, so the ends of a load are its extremes.
	start, end, defendedEnd := math.Inf(1), math.Inf(-1), math.Inf(-1)
	err := matchRealCells(before, after, func(was, is float64) {
		start, end, defendedEnd = min(start, was), max(end, was), max(defendedEnd, is)
		s.delaySeconds += is - was
	})
	if before.Times != nil && s.realCells > 0 {
		s.timedCells, s.loadSeconds, s.extraSeconds = s.realCells, end-start, defendedEnd-end
	}
	return s, err
}
