package attacks

import (
	"math"

	"github.com/frugal-wf/frugal/internal/numeric"
)

// OpenWorld is an attacker's trade-off between catching visits and false alarms, from the lowest threshold, 0, up.
type OpenWorld []OperatingPoint

// OperatingPoint is the score of an attacker who names a monitored site only if it is the model's first guess, with a
// probability of at least Threshold. A ratio with nothing to divide by is zero.
type OperatingPoint struct {
	Threshold float64 `json:"threshold"`
	// TPR is the share of monitored traces that get their own site's name, and WPR the share that get another's.
	// Their sum is the binary TPR, which the DF paper reports.
	TPR float64 `json:"tpr"`
	WPR float64 `json:"wpr"`
	// FPR is the share of unmonitored traces that get a monitored site's name.
	FPR float64 `json:"fpr"`
	// Precision is the share of the alarms that name the right site, in this set's mix of monitored and unmonitored traces.
	Precision float64 `json:"precision"`
}

// RPrecision is the precision if there are r unmonitored visits for each monitored one (Wang, IEEE S&P 2020).
func (p OperatingPoint) RPrecision(r float64) float64 {
	if p.TPR == 0 {
		return 0
	}
	return p.TPR / (p.TPR + p.WPR + r*p.FPR)
}

// newOpenWorld returns nil unless there are monitored and unmonitored traces.
func newOpenWorld(answers []answer, unmonitored int) (curve OpenWorld) {
	// Even steps in log(1 − threshold), as in the DF paper, here up to 0.9999.
	const stepsPerDecade, decades = 10, 4
	for step := range stepsPerDecade*decades + 1 {
		threshold := 1 - math.Pow(10, -float64(step)/stepsPerDecade)
		var positives, right, wrong, falseAlarms int
		for _, a := range answers {
			if a.class != unmonitored {
				positives++
			}
			switch {
			case a.guess == unmonitored || math.Exp(a.logProbability) < threshold:
			case a.class == unmonitored:
				falseAlarms++
			case a.class == a.guess:
				right++
			default:
				wrong++
			}
		}
		if positives == 0 || positives == len(answers) {
			return nil
		}
		curve = append(curve, OperatingPoint{
			Threshold: threshold, TPR: numeric.Ratio(right, positives), WPR: numeric.Ratio(wrong, positives),
			FPR: numeric.Ratio(falseAlarms, len(answers)-positives), Precision: numeric.Ratio(right, right+wrong+falseAlarms),
		})
	}
	return curve
}
