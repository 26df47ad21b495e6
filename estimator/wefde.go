package estimator

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/features"
	"github.com/frugal-wf/frugal/internal/parallel"
	"github.com/frugal-wf/frugal/internal/seed"
)

// WeFDE's constants.
const (
	wefdeDraws = 5000
	wefdeKept  = 100
	// Two features are redundant above the first normalised MI, and dependent above the second.
	redundantAbove = 0.9
	dependentAbove = 0.6
)

// FeatureLeak is what one feature gives away by itself.
type FeatureLeak struct {
	// Group is the kind of feature, such as "bursts", and Index its place in the group.
	Group  string  `json:"group"`
	Index  int     `json:"index"`
	MIBits float64 `json:"mi_bits"`
	// Cluster, from 1, joins the dependent features of the joint estimate. It is 0 for a feature that was left out.
	Cluster int `json:"cluster"`
}

// WeFDEResult is what [WeFDE] finds.
type WeFDEResult struct {
	// MIBits is the joint leak. It runs close to EntropyBits for any defence, so use it only for comparison with other work.
	MIBits      float64 `json:"mi_bits"`
	EntropyBits float64 `json:"entropy_bits"`
	// Ranking has every feature, the one that leaks most first.
	Ranking []FeatureLeak `json:"ranking"`
}

// WeFDE is the estimator of Li, Guo and Hopper (CCS 2018). It fits each site's density to each of 3,043 hand-made
// features, ranks them by their leak, and joins the best 100 that are not redundant. Sites count as equally likely,
// and each needs two traces. Of the options, it reads Seed, Threads and Progress.
func WeFDE(ctx context.Context, traces dataset.Set, options Options) (WeFDEResult, error) {
	f, err := extract(ctx, traces, features.WeFDE, options.Threads)
	if err != nil {
		return WeFDEResult{}, err
	}
	var named []FeatureLeak
	for _, group := range features.WeFDEGroups() {
		for i := range group.Size {
			named = append(named, FeatureLeak{Group: group.Name, Index: i})
		}
	}
	return wefde(ctx, f, named, options)
}

// samples has the rows of each site.
type samples [][][]float32

func wefde(ctx context.Context, f Features, leaks []FeatureLeak, options Options) (WeFDEResult, error) {
	s, _, err := newSpace(options, 2, f)
	if err != nil {
		return WeFDEResult{}, err
	}
	sites, err := f.bySite(s.sites, 2, options.Seed)
	if err != nil {
		return WeFDEResult{}, err
	}
	var mutex sync.Mutex
	done := 0
	err = parallel.For(ctx, len(leaks), options.Threads, func(j int) error {
		leaks[j].MIBits = singleLeak(sites, j, seed.New(options.Seed, "wefde feature", j))
		mutex.Lock()
		defer mutex.Unlock()
		if done++; options.Progress != nil {
			options.Progress(done, len(leaks))
		}
		return nil
	})
	if err != nil {
		return WeFDEResult{}, err
	}
	ranked := make([]int, len(leaks))
	for j := range ranked {
		ranked[j] = j
	}
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(leaks[b].MIBits, leaks[a].MIBits) })

	clusters, err := clusterFeatures(ctx, sites, ranked)
	if err != nil {
		return WeFDEResult{}, err
	}
	result := WeFDEResult{EntropyBits: math.Log2(float64(len(sites)))}
	if result.MIBits, err = jointLeak(ctx, sites, clusters, options); err != nil {
		return WeFDEResult{}, err
	}
	for number, cluster := range clusters {
		for _, j := range cluster {
			leaks[j].Cluster = number + 1
		}
	}
	for _, j := range ranked {
		result.Ranking = append(result.Ranking, leaks[j])
	}
	return result, nil
}
