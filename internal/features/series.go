package features

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// series is a list of counts that need not store its zeros, so a long silence costs nothing.
type series struct {
	length float64
	// indices ascend, and say where each of the counts stands.
	indices, counts []float64
}

func denseSeries(counts []float64) series {
	s := series{length: float64(len(counts)), counts: counts}
	for i := range counts {
		s.indices = append(s.indices, float64(i))
	}
	return s
}

// perSecond counts ascending times in the bins [0, 1], (1, 2] and so on.
func perSecond(times []float64) (s series) {
	for _, t := range times {
		if second := max(1, math.Ceil(t)); second > s.length {
			s.length, s.indices, s.counts = second, append(s.indices, second-1), append(s.counts, 0)
		}
		s.counts[len(s.counts)-1]++
	}
	return s
}

type summary struct{ mean, std, min, median, max float64 }

func (s series) summary() summary {
	if s.length == 0 {
		return summary{}
	}
	zeros, sorted := s.length-float64(len(s.counts)), slices.Sorted(slices.Values(s.counts))
	mean := floats.Sum(s.counts) / s.length
	return summary{
		mean:   mean,
		std:    math.Sqrt(max(0, floats.Dot(s.counts, s.counts)/s.length-mean*mean)),
		min:    quantileAfterZeros(zeros, sorted, 0),
		median: quantileAfterZeros(zeros, sorted, 0.5),
		max:    quantileAfterZeros(zeros, sorted, 1),
	}
}

// sliceSums sums the series in n slices. k-FP steps by a rounded width, which now and then leaves
// one more slice, so the result has n+1 slots.
func (s series) sliceSums(n int) []float64 {
	sums := make([]float64, n+1)
	width := s.length / float64(n)
	slot, end := 0, width
	for i, index := range s.indices {
		for slot < n && index >= math.Floor(end) {
			slot, end = slot+1, end+width
		}
		sums[slot] += s.counts[i]
	}
	return sums
}

// head returns the first n counts, or all if there are fewer.
func (s series) head(n int) []float64 {
	head := make([]float64, int(min(float64(n), s.length)))
	for i, index := range s.indices {
		if index < float64(len(head)) {
			head[int(index)] = s.counts[i]
		}
	}
	return head
}
