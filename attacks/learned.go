package attacks

import (
	"context"
	"fmt"
	"math"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// The simple attack that every run is held against is small enough to cost a second or so.
const simpleTrees, simpleTraces = 16, 8000

// checkLearning flags a run that failed, since its low accuracy would pass for a strong defence.
func (m *Model) checkLearning(ctx context.Context, task Task) (err error) {
	report, chance := &m.report, 0.0
	for _, traces := range task.training.BySite() {
		chance = max(chance, float64(len(traces))/float64(len(task.training)))
	}
	task.training, task.Defended = spreadSample(task.training, simpleTraces), false
	judged := task.Validation
	if len(judged) == 0 { // a model that cannot even name the traces that it saw has not learned
		if judged, err = task.observe(ctx, spreadSample(task.training, 500), 1); err != nil {
			return err
		}
	}
	accuracy, err := m.accuracy(ctx, m, judged)
	if err != nil {
		return err
	}
	if len(task.Validation) > 0 {
		simple := &trees{cfg: &Config{Compute: m.config.Compute}, labels: m.labels, features: totals, count: simpleTrees}
		if _, err := simple.fit(ctx, task); err != nil {
			return err
		}
		if report.SimpleAccuracy, err = m.accuracy(ctx, simple, judged); err != nil {
			return err
		}
		report.ValidationAccuracy = accuracy
	}
	report.Trouble = diagnose(accuracy, report.SimpleAccuracy, chance, len(judged))
	report.Learned = report.Trouble == ""
	return nil
}

func (m *Model) accuracy(ctx context.Context, c Classifier, traces dataset.Set) (float64, error) {
	classes, err := m.labels.Classes(traces)
	if err != nil {
		return 0, err
	}
	logits, err := c.Logits(ctx, traces)
	accuracy, _ := supervised.Score(logits, classes)
	return accuracy, err
}

// diagnose says what is wrong with an accuracy on so many traces, if anything.
func diagnose(accuracy, simple, chance float64, traces int) string {
	// Three standard errors, since the best of many epochs is lucky too. A perfect score passes on any number of traces.
	beats := func(share, level float64) bool {
		return share >= min(1, level+3*math.Sqrt(level*(1-level)/float64(traces)))
	}
	switch {
	case beats(simple, max(accuracy, chance)) && (accuracy-chance < (simple-chance)/2 || !beats(accuracy, chance)):
		return fmt.Sprintf("it scores %.1f %% where a few trees over totals score %.1f %%", 100*accuracy, 100*simple)
	case !beats(accuracy, chance):
		return "it does no better than naming the commonest site"
	}
	return ""
}
