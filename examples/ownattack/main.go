// Command ownattack plugs an attack of its own into the trainer, and measures it against a defence, fixed and retrained.
//
//	go run ./examples/ownattack
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// volume knows a site by how many cells it sends each way. It keeps each site's mean of the two counts' logarithms.
type volume [][2]float64

func counts(t dataset.Trace) [2]float64 {
	cells := map[dataset.Direction]float64{}
	for _, direction := range t.Directions {
		cells[direction]++
	}
	return [2]float64{math.Log1p(cells[dataset.Outgoing]), math.Log1p(cells[dataset.Incoming])}
}

func (volume) Name() string { return "volume" }

func (volume) Fit(ctx context.Context, task attacks.Task) (attacks.Classifier, error) {
	traces, err := task.Training(ctx, 1) // already defended, if there is a defence
	if err != nil {
		return nil, err
	}
	means, bySite := make(volume, len(task.Sites)), traces.BySite()
	for class, site := range task.Sites {
		for _, trace := range bySite[site] {
			for side, count := range counts(trace) {
				means[class][side] += count / float64(len(bySite[site]))
			}
		}
	}
	return means, nil
}

func (means volume) Logits(_ context.Context, traces dataset.Set) ([][]float32, error) {
	logits := make([][]float32, len(traces))
	for i, trace := range traces {
		seen := counts(trace)
		for _, mean := range means {
			logits[i] = append(logits[i], float32(-math.Hypot(seen[0]-mean[0], seen[1]-mean[1])))
		}
	}
	return logits, nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	parts, err := dataset.Synthetic(dataset.SyntheticConfig{Visits: 100}).Split(1, 0.8, 0.2)
	if err != nil {
		return err
	}
	defense := defenses.Random{Overhead: 0.3}
	defended, _, err := defenses.Apply(ctx, defense, parts[1], defenses.Draw{})
	if err != nil {
		return err
	}
	for _, against := range []defenses.Defense{defenses.None{}, defense} {
		model, err := attacks.Train(ctx, attacks.Config{Data: parts[0], Custom: volume{}, Defense: against})
		if err != nil {
			return err
		}
		result, err := model.Test(ctx, defended)
		if err != nil {
			return err
		}
		fmt.Printf("trained against %s: %.1f %% on padded traces\n", against.Name(), 100*result.Accuracy)
	}
	return nil
}
