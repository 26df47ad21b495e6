package supervised

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/numeric"
)

// Verdict is what a network made of one trace.
type Verdict struct {
	// LogProbabilities has one natural logarithm per site.
	LogProbabilities []float64
	// Class is the index of the true site, and Guess that of the likeliest.
	Class, Guess int
}

// Judge classifies traces whose sites the network knows.
func (n *Network) Judge(ctx context.Context, traces dataset.Set) ([]Verdict, error) {
	if err := traces.Validate(); err != nil {
		return nil, err
	}
	if n.ReadsTimes() {
		if err := RequireTimes(traces); err != nil {
			return nil, fmt.Errorf("the classifier %w", err)
		}
	}
	classes, err := n.Classes(traces)
	if err != nil {
		return nil, err
	}
	logits, err := n.Logits(ctx, traces)
	if err != nil {
		return nil, err
	}
	verdicts := make([]Verdict, len(traces))
	for i, row := range logits {
		verdicts[i] = Verdict{LogSoftmax(row), classes[i], Guess(row)}
	}
	return verdicts, nil
}

// Guess returns the index of the highest logit.
func Guess(logits []float32) int { return slices.Index(logits, slices.Max(logits)) }

// LogSoftmax turns logits into log-probabilities.
func LogSoftmax(logits []float32) []float64 {
	logs := numeric.Convert[float64](logits)
	floats.AddConst(-floats.LogSumExp(logs), logs)
	return logs
}

// Score returns the accuracy and the mean cross-entropy of logits, given the true classes. Every class weighs the same
// in the accuracy, or always answering "unmonitored" would look good.
func Score(logits [][]float32, classes []int) (accuracy, loss float64) {
	if len(logits) == 0 {
		return 0, 0
	}
	traces, hits := make([]float64, len(logits[0])), make([]float64, len(logits[0]))
	for i, row := range logits {
		if traces[classes[i]]++; Guess(row) == classes[i] {
			hits[classes[i]]++
		}
		loss -= LogSoftmax(row)[classes[i]]
	}
	present := 0.0
	for class, count := range traces {
		if count > 0 {
			accuracy, present = accuracy+hits[class]/count, present+1
		}
	}
	return accuracy / present, loss / float64(len(logits))
}
