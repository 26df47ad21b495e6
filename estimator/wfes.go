package estimator

import (
	"context"
	"math"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/features"
	"github.com/frugal-wf/frugal/internal/parallel"
)

// FeatureSetBound is WFES's estimate for one attack's features.
type FeatureSetBound struct {
	// Features names the attack: "kfp" or "cumul".
	Features string  `json:"features"`
	BER      float64 `json:"ber"`
	// NNError is the leave-one-out error of the nearest neighbour.
	NNError float64 `json:"nn_error"`
	// Epsilon is BER over the error of guessing: at 1, these features are of no use to an attacker.
	Epsilon float64 `json:"epsilon"`
}

// WFESResult has the lowest bound, and that of each feature set.
type WFESResult struct {
	FeatureSetBound
	FeatureSets []FeatureSetBound `json:"feature_sets"`
}

// WFES is Cherubin's estimator (PoPETs 2017): Cover and Hart's bound on unscaled hand-made features.
// Each trace is compared with all the others, so each site needs two. It ignores options.BaseRate.
func WFES(ctx context.Context, traces dataset.Set, options Options) (WFESResult, error) {
	var result WFESResult
	for i, set := range []struct {
		name    string
		extract func(dataset.Trace) []float32
	}{{"kfp", features.KFP}, {"cumul", features.CUMUL}} {
		f, err := extract(ctx, traces, set.extract, options.Threads)
		if err != nil {
			return WFESResult{}, err
		}
		bound, err := leaveOneOut(ctx, f, options)
		if err != nil {
			return WFESResult{}, err
		}
		bound.Features = set.name
		result.FeatureSets = append(result.FeatureSets, bound)
		if i == 0 || bound.BER < result.BER {
			result.FeatureSetBound = bound
		}
	}
	return result, nil
}

func extract(ctx context.Context, traces dataset.Set, of func(dataset.Trace) []float32, threads int) (Features, error) {
	if err := traces.Validate(); err != nil {
		return Features{}, err
	}
	f := Features{Name: "the data set", Rows: make([][]float32, len(traces)), Labels: make([]string, len(traces))}
	return f, parallel.For(ctx, len(traces), threads, func(i int) error {
		f.Rows[i], f.Labels[i] = of(traces[i]), traces[i].Site
		return nil
	})
}

func leaveOneOut(ctx context.Context, f Features, options Options) (FeatureSetBound, error) {
	s, sets, err := newSpace(options, 2, f)
	if err != nil {
		return FeatureSetBound{}, err
	}
	set := sets[0]
	// The matrix is symmetric, so the tiles below its diagonal add nothing.
	tiles := slices.DeleteFunc(s.tiles(set.all(), set.all()), func(t tile) bool { return t.b.end <= t.a.start })
	found := slices.Repeat([]neighbours{{nearest: math.Inf(1)}}, len(set.list))
	if err := sweep(ctx, s, set, set, tiles, found, found, options.Progress); err != nil {
		return FeatureSetBound{}, err
	}
	var misses float64
	for _, n := range found {
		misses += n.miss()
	}
	nnError := misses / float64(len(found))
	ber := coverHart(nnError, len(s.sites))
	return FeatureSetBound{BER: ber, NNError: nnError, Epsilon: ber / guessError(len(s.sites))}, nil
}
