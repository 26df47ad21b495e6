package estimator

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
)

// DefaultBaseRate is the share of visits that go to monitored sites, unless Options says otherwise.
const DefaultBaseRate = 0.01

const minBaseRate = 1e-12

// Options holds the choices of an estimate. The zero value is ready to use.
type Options struct {
	// Distance is SquaredL2 by default.
	Distance Distance
	// BaseRate is the share of visits that go to monitored sites, for Result.OpenWorld. Zero means DefaultBaseRate.
	BaseRate float64
	// Seed picks the subsamples of Result.Curve, and WeFDE's draws.
	Seed uint64
	// Threads limits the cores in use. Zero means all. It never changes a result.
	Threads int
	// Product, if set, replaces the package's own matrix product, which is fast only with AVX2.
	Product Product
	// Progress, if set, is called as the work advances, by one goroutine at a time.
	Progress func(done, total int)
}

// Check returns the error that an estimate would give for the options, so that a caller can find out before long work.
func (o Options) Check() error {
	if o.Distance != "" && o.Distance != SquaredL2 && o.Distance != Cosine {
		return fmt.Errorf("unknown distance %q; choose %s or %s", o.Distance, SquaredL2, Cosine)
	}
	if o.BaseRate != 0 && !(o.BaseRate >= minBaseRate && o.BaseRate < 1) {
		return fmt.Errorf("the base rate is %v; give a fraction from %v to below 1", o.BaseRate, minBaseRate)
	}
	return nil
}

// Figures are the estimates for one number of traces.
type Figures struct {
	// BER is Cover and Hart's lower bound on the Bayes error. It holds as the number of traces grows; with few, it is too high.
	BER float64 `json:"ber"`
	// MIBits is Ross's estimate of the mutual information. With few traces it can pass the labels' entropy a little.
	MIBits float64 `json:"mi_bits"`
	// NNError is the error of an attacker who answers with the nearest reference's site.
	NNError float64 `json:"nn_error"`
}

// Site describes the traces of one site. Weighted by their traces, the sites average to about the whole's figures.
type Site struct {
	Site   string `json:"site"`
	Traces int    `json:"traces"`
	// NNError is the share of the site's traces whose nearest reference is of another site.
	NNError float64 `json:"nn_error"`
	// MIBits is how much a visit to this site tells an observer: the divergence of its traces from all traces.
	MIBits float64 `json:"mi_bits"`
}

// Result is what [Estimate] finds.
type Result struct {
	Figures
	// Bounds compares BER and MIBits with each other.
	Bounds Bounds `json:"bounds"`
	// Curve has the figures for fewer traces too, and says whether they have settled.
	Curve
	// Sites are in the natural order of their names.
	Sites []Site `json:"sites"`
	// OpenWorld is nil unless some labels are dataset.Unmonitored.
	OpenWorld *OpenWorld `json:"open_world,omitempty"`
}

// Estimate returns the Bayes error and the leak of two independent samples of the same sites. Each serves once as the
// references and once as the queries, and the two estimates are averaged. Each needs MinTraces rows of every site.
//
// Time grows with the product of the sets' sizes. Beyond the sets themselves, memory grows with their number of rows only.
func Estimate(ctx context.Context, a, b Features, options Options) (Result, error) {
	s, sets, err := newSpace(options, MinTraces, a, b)
	if err != nil {
		return Result{}, err
	}
	views, err := s.search(ctx, sets[0], sets[1], options.Progress)
	if err != nil {
		return Result{}, err
	}
	var result Result
	result.Figures, result.Sites = s.figures(views)
	result.Bounds = CheckBounds(result.Figures, result.Sites)
	if s.unmonitored >= 0 {
		result.OpenWorld = s.openWorld(views)
	}
	if result.Curve, err = s.curve(ctx, sets[0], sets[1], result.Figures); err != nil {
		return Result{}, err
	}
	return result, nil
}

func (s *space) figures(views [2]view) (Figures, []Site) {
	var mean Figures
	sites := make([]Site, len(s.sites))
	for _, v := range views {
		var misses, bits float64
		for i, n := range v.neighbours {
			c := v.queries.list[i].site
			miss, leak := n.miss(), s.leak(v, i, 1)
			misses, bits = misses+miss, bits+leak
			sites[c].Traces++
			sites[c].NNError += miss
			sites[c].MIBits += leak
		}
		queries := float64(len(v.neighbours))
		mean.NNError += misses / queries / 2
		mean.BER += coverHart(misses/queries, len(sites)) / 2
		mean.MIBits += max(0, bits/queries) / 2
	}
	for c, sum := range sites {
		sites[c] = Site{s.sites[c], sum.Traces, sum.NNError / float64(sum.Traces), max(0, sum.MIBits/float64(sum.Traces))}
	}
	return mean, sites
}

// leak is query i's term of Ross's estimator: the log of its site's share of the references nearby, over its share of all.
// An unmonitored reference counts weight times as much as a monitored one.
//
// DeepSE-WF takes the site to have rossK references nearby. When traces are identical it has more,
// and leaving those out would hide the leak.
func (s *space) leak(v view, i int, weight float64) float64 {
	site := v.queries.list[i].site
	var all counts
	all[sameSite] = int32(v.references.site(site).len())
	weights := [kins]float64{1, 1, weight}
	if site == s.unmonitored {
		weights[otherMonitored] = 1 / weight
	} else if s.unmonitored >= 0 {
		all[otherUnmonitored] = int32(v.references.site(s.unmonitored).len())
	}
	all[otherMonitored] = int32(len(v.references.list)) - all[sameSite] - all[otherUnmonitored]

	logShare := func(c counts) float64 {
		var total float64
		for k, count := range c {
			total += weights[k] * float64(count)
		}
		return mathext.Digamma(float64(c[sameSite])) - mathext.Digamma(total)
	}
	return (logShare(v.neighbours[i].within) - logShare(all)) / math.Ln2
}

// coverHart turns a nearest neighbour's error into a lower bound on the Bayes error.
func coverHart(nnError float64, sites int) float64 {
	guess := guessError(sites)
	return guess * (1 - math.Sqrt(max(0, 1-nnError/guess)))
}

// guessError is the error of guessing among equally likely sites.
func guessError(sites int) float64 { return float64(sites-1) / float64(sites) }

// entropyBits takes probabilities.
func entropyBits(p []float64) float64 { return stat.Entropy(p) / math.Ln2 }
