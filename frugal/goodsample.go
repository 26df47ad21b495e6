package frugal

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/seed"
)

// Goodsample splits cfg.Data into the traces that the agent trains on and the rest. For each site it takes
// GoodsampleSize traces, at random among those that the classifier labels correctly with GoodsampleConfidence or more.
// The paper does not say what to do when too few qualify: the next most confident make up the number, failed loads last.
func Goodsample(ctx context.Context, classifier *attacks.Model, cfg Config) (good, rest dataset.Set, err error) {
	if err := cfg.Resolve(); err != nil {
		return nil, nil, err
	}
	chosen, err := selectGoodsample(ctx, classifier, &cfg)
	if err != nil {
		return nil, nil, err
	}
	good, rest = partition(cfg.Data, chosen)
	return good, rest, nil
}

func selectGoodsample(ctx context.Context, classifier *attacks.Model, cfg *Config) (chosen []bool, err error) {
	network, err := networkOf(classifier)
	if err != nil {
		return nil, err
	}
	verdicts, err := network.Judge(ctx, cfg.Data)
	if err != nil {
		return nil, err
	}
	// All that qualify share the highest merit, so the stable sort leaves them in their random order.
	merit := func(i int) float64 {
		v := verdicts[i]
		confidence := math.Exp(v.LogProbabilities[v.Class])
		switch {
		case cfg.Data[i].Failed():
			return confidence - 2
		case v.Guess == v.Class && confidence >= *cfg.GoodsampleConfidence:
			return 2
		}
		return confidence
	}
	order := seed.New(cfg.Seed, "goodsample", 0).Perm(len(cfg.Data))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(merit(j), merit(i)) })

	chosen, perSite := make([]bool, len(cfg.Data)), map[string]int{}
	for _, i := range order {
		perSite[cfg.Data[i].Site]++
		chosen[i] = perSite[cfg.Data[i].Site] <= cfg.GoodsampleSize
	}
	return chosen, nil
}

func partition(traces dataset.Set, chosen []bool) (good, rest dataset.Set) {
	for i, trace := range traces {
		if chosen[i] {
			good = append(good, trace)
		} else {
			rest = append(rest, trace)
		}
	}
	return good, rest
}
