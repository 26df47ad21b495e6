package duplex

import (
	"context"
	"strconv"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// Progress says how a run stands after an update. Its figures are means over the last updates.
type Progress struct {
	// Done passes Total if the run needs further updates to come within its budget.
	Done, Total int
	// Accuracy is that of the classifier which gives the reward.
	Accuracy float64
	Costs    defenses.Costs
}

// Report describes a trained policy on its training traces.
type Report struct {
	// Costs and Propagated are the simulator's, without and with delays that propagate.
	defenses.Costs
	Propagated defenses.Costs `json:"propagated"`
	// WithinBudget says that those meet every limit of the [Config].
	WithinBudget bool `json:"within_budget"`
	// ClassifierAccuracy is no measure of protection: the policy has learned to fool this very classifier.
	ClassifierAccuracy float64 `json:"classifier_accuracy"`
	Updates            int     `json:"updates"`
}

// measure fills in the costs, and returns those that have a limit.
func (r *Report) measure(ctx context.Context, d defenses.Defense, traces dataset.Set, cfg *Config) (_ costs, err error) {
	// A few traces are defended many times, and of very many only a sample is.
	const loads, mostCopies = 6000, 10
	sample := make(dataset.Set, min(loads, mostCopies*len(traces)))
	for i := range sample {
		sample[i] = traces[i*len(traces)/len(sample)]
		sample[i].Name = strconv.Itoa(i)
	}
	draw := defenses.Draw{Seed: cfg.Seed, Threads: cfg.Compute.Threads}
	if _, r.Costs, err = defenses.Apply(ctx, d, sample, draw); err == nil {
		draw.Link = defenses.Link{Latency: defenses.TorLatency, Propagate: true}
		_, r.Propagated, err = defenses.Apply(ctx, d, sample, draw)
	}
	return costs{r.BandwidthOverhead, r.MeanDelaySeconds, r.TimeOverhead, r.Propagated.TimeOverhead}, err
}
