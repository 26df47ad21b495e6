package supervised

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/frugal-wf/frugal/dataset"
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
	classes, err := n.Classes(traces)
	if err != nil {
		return nil, err
	}
	snapshot, err := n.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Free()
	logits, err := snapshot.Logits(ctx, traces)
	if err != nil {
		return nil, err
	}
	verdicts := make([]Verdict, len(traces))
	for i, row := range logits {
		verdicts[i] = Verdict{LogSoftmax(row), int(classes[i]), Guess(row)}
	}
	return verdicts, nil
}

// Guess returns the index of the highest logit.
func Guess(logits []float32) int { return slices.Index(logits, slices.Max(logits)) }

// LogSoftmax turns logits into log-probabilities.
func LogSoftmax(logits []float32) []float64 {
	logs := make([]float64, len(logits))
	for i, logit := range logits {
		logs[i] = float64(logit)
	}
	floats.AddConst(-floats.LogSumExp(logs), logs)
	return logs
}

// Score returns the network's accuracy and mean cross-entropy on traces.
func (n *Network) Score(ctx context.Context, traces dataset.Set) (accuracy, loss float64, err error) {
	verdicts, err := n.Judge(ctx, traces)
	for _, v := range verdicts {
		if v.Guess == v.Class {
			accuracy++
		}
		loss -= v.LogProbabilities[v.Class]
	}
	count := float64(max(len(verdicts), 1))
	return accuracy / count, loss / count, err
}
