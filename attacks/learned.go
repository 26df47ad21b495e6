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
	report := &m.report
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
	// A mean over sites is as certain as a plain mean over this many traces.
	sites, spread := judged.BySite(), 0.0
	for _, site := range judged.Sites() {
		spread += 1 / float64(len(sites[site]))
	}
	count := float64(len(sites))
	report.Trouble = diagnose(accuracy, report.SimpleAccuracy, 1/max(count, 2), count*count/spread)
	if report.Trouble == "" && accuracy < report.SimpleAccuracy && lossIsFlat(report.Epochs) {
		report.Trouble = "its training loss stayed flat"
	}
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

// lossIsFlat reports whether there were epochs to compare, and no network's loss fell by a hundredth.
func lossIsFlat(epochs []Epoch) (flat bool) {
	first := map[string]float64{}
	for _, e := range epochs {
		if e.Number == 1 {
			first[e.Part] = e.Loss
		} else if flat = true; e.Loss < 0.99*first[e.Part] {
			return false
		}
	}
	return flat
}

// diagnose says what is wrong with an accuracy on so many traces, if anything.
func diagnose(accuracy, simple, chance, traces float64) string {
	// Three standard errors, since the best of many epochs is lucky too. A perfect score passes on any number of traces.
	beats := func(share, level float64) bool {
		return share >= min(1, level+3*math.Sqrt(level*(1-level)/traces))
	}
	switch {
	case beats(simple, max(accuracy, chance)) && (accuracy-chance < (simple-chance)/2 || !beats(accuracy, chance)):
		return fmt.Sprintf("it scores %.1f %% where a few trees over totals score %.1f %%", 100*accuracy, 100*simple)
	case !beats(accuracy, chance):
		return "it does no better than guessing"
	}
	return ""
}
