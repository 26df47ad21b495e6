package evaluate

import (
	"context"
	"math"
	"slices"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/internal/supervised"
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
		if l == nil {
			return other
		}
		return l
	}
	joined := *other
	joined.BER, joined.MIBits = min(l.BER, other.BER), max(l.MIBits, other.MIBits)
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
	logits, err := model.Logits(ctx, heldOut)
	if err != nil {
		return nil, err
	}
	for _, row := range logits { // roots of probabilities are apart by Hellinger's distance
		for site, logProbability := range supervised.LogSoftmax(row) {
			row[site] = float32(math.Exp(logProbability / 2))
		}
	}
	featureSets := [][][]float32{logits}
	if rows, err := model.Embed(ctx, heldOut); err == nil { // trees have none
		featureSets = append(featureSets, rows)
	}

	var leak *Leak
	for _, rows := range featureSets {
		half := len(halves[0])
		result, err := estimator.Estimate(ctx, estimator.Features{Rows: rows[:half], Labels: labels[:half]},
			estimator.Features{Rows: rows[half:], Labels: labels[half:]}, estimator.Options{Seed: seed, Threads: threads})
		if err != nil {
			return nil, err
		}
		// With few traces the estimates fall short of what the attack itself has proved, by Fano's inequality.
		proved := estimator.CheckBounds(estimator.Figures{BER: reached}, result.Sites)
		leak = leak.join(&Leak{min(result.BER, reached), min(max(result.MIBits, proved.FanoBits), proved.EntropyBits), proved.EntropyBits, "attacker", sites})
	}
	return leak, nil
}
