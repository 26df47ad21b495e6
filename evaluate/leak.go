package evaluate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/internal/leak"
)

// Leak says how much the defended traces give away. Better features or more traces can only show that they give more.
type Leak struct {
	// BER is the Bayes error, and MIBits the mutual information between a trace and its site, out of EntropyBits.
	BER         float64 `json:"ber"`
	MIBits      float64 `json:"mi_bits"`
	EntropyBits float64 `json:"entropy_bits"`
	// Method is "attacker" for the retrained attackers' own features, and "deepse-wf" for the whole procedure.
	Method string `json:"leak_method"`
	// Sites counts those that had enough traces to take part.
	Sites int `json:"leak_sites"`
}

// join keeps the lower error and the higher leak. Either may be nil.
func (l *Leak) join(other *Leak) *Leak {
	if l == nil || other == nil {
		return cmp.Or(l, other)
	}
	joined := *other
	if l.MIBits > other.MIBits { // the two may cover other sites, and a leak goes with its own entropy
		joined.MIBits, joined.EntropyBits, joined.Sites = l.MIBits, l.EntropyBits, l.Sites
	}
	joined.BER = min(l.BER, other.BER)
	return &joined
}

// leakTraces is how many held-out traces a site needs.
const leakTraces = 2 * estimator.MinTraces

// quickLeak estimates from the features of a model that has not trained on heldOut, and whose error is reached. It
// returns nil unless most sites have enough traces.
func quickLeak(ctx context.Context, model *attacks.Model, heldOut dataset.Set, reached float64, seed uint64, threads int) (*Leak, error) {
	bySite := heldOut.BySite()
	heldOut = slices.DeleteFunc(heldOut, func(t dataset.Trace) bool { return len(bySite[t.Site]) < leakTraces })
	sites := len(heldOut.Sites())
	if sites < 2 || sites <= len(bySite)/2 {
		return nil, nil
	}
	halves, err := heldOut.Split(seed, 0.5, 0.5)
	if err != nil {
		return nil, err
	}
	heldOut = slices.Concat(halves...)
	labels := make([]string, len(heldOut))
	for i, t := range heldOut {
		labels[i] = t.Site
	}
	outputs := leak.Outputs{Labels: labels, Half: len(halves[0]), AttackError: &reached}
	if outputs.Logits, err = model.Logits(ctx, heldOut); err != nil {
		return nil, err
	}
	if outputs.Rows, err = model.Embed(ctx, heldOut); err != nil && !errors.Is(err, attacks.ErrNoEmbedding) {
		return nil, err
	}
	result, err := leak.Measure(ctx, outputs, estimator.Options{Seed: seed, Threads: threads})
	return newLeak(result, "attacker"), err
}

func newLeak(r estimator.Result, method string) *Leak {
	return &Leak{r.BER, min(r.MIBits, r.Bounds.EntropyBits), r.Bounds.EntropyBits, method, len(r.Sites)}
}
