package evaluate

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// upperQuantile leaves 2.5 % on each side.
const upperQuantile = 0.975

// wilson returns Wilson's interval for a share of so many traces.
func wilson(share, traces float64) (low, high float64) {
	if traces == 0 {
		return 0, 1
	}
	z := distuv.UnitNormal.Quantile(upperQuantile)
	centre := share + z*z/(2*traces)
	margin := z * math.Sqrt(share*(1-share)/traces+z*z/(4*traces*traces))
	scale := 1 + z*z/traces
	return min(max((centre-margin)/scale, 0), share), max(min((centre+margin)/scale, 1), share)
}

// scoreOf takes the repeats' accuracies, each on about so many traces. Repeats share traces, so they do not narrow the
// interval; if they disagree by more than it allows, Student's interval widens it.
func scoreOf(accuracies []float64, traces float64) Score {
	s := Score{Accuracy: stat.Mean(accuracies, nil), Repeats: accuracies}
	s.Low, s.High = wilson(s.Accuracy, traces)
	if n := float64(len(accuracies)); n > 1 {
		margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(upperQuantile) * stat.StdErr(stat.StdDev(accuracies, nil), n)
		s.Low, s.High = max(min(s.Low, s.Accuracy-margin), 0), min(max(s.High, s.Accuracy+margin), 1)
	}
	return s
}
