package surakav

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/online"
)

// Report says how like the training loads the generator's are, as they come from the code that the defence runs.
type Report struct {
	// Learned is whether the trained generator's three distances are all below 0.25, and its spread is at least
	// half that of real loads.
	Learned   bool     `json:"learned"`
	Trained   Likeness `json:"trained"`
	Untrained Likeness `json:"untrained"`
	// Real is a second sample of training loads: the best that a generator could do.
	Real Likeness `json:"real"`
}

// Likeness compares a sample of loads with a sample of the training loads.
type Likeness struct {
	// Kolmogorov-Smirnov distances, from 0 for the same distribution to 1, of the number of exchanges in a load and of
	// the sizes of bursts.
	Length   float64 `json:"length_distance"`
	Outgoing float64 `json:"outgoing_distance"`
	Incoming float64 `json:"incoming_distance"`
	// Spread is the mean Euclidean distance between two loads of one site, as the networks see them. It is near 0 for a
	// generator that has collapsed to one load per site.
	Spread float64 `json:"spread"`
	// Recognised is the share of the loads that the observer takes for the site that they are meant to be.
	Recognised float64 `json:"recognised"`
}

const (
	reportLoads     = 2000
	learnedDistance = 0.25
)

func (g *gan) report(untrained, trained *online.Generator) Report {
	reference, _ := g.corpus.sample(reportLoads, g.random)
	want := g.marginals(reference)
	realLoads, classes := g.corpus.sample(reportLoads, g.random)
	likeness := func(loads [][]online.Exchange, err error) Likeness {
		g.Check(err)
		got := g.marginals(loads)
		distance := func(i int) float64 { return stat.KolmogorovSmirnov(got[i], nil, want[i], nil) }
		return Likeness{distance(0), distance(1), distance(2), g.spread(loads, classes), g.recognised(loads, classes)}
	}
	r := Report{
		Trained:   likeness(trained.Loads(classes, g.random)),
		Untrained: likeness(untrained.Loads(classes, g.random)),
		Real:      likeness(realLoads, nil),
	}
	r.Learned = max(r.Trained.Length, r.Trained.Outgoing, r.Trained.Incoming) < learnedDistance && r.Trained.Spread >= r.Real.Spread/2
	return r
}

// marginals returns the sorted lengths, outgoing sizes and incoming sizes of loads, as far as the scale reaches.
func (g *gan) marginals(loads [][]online.Exchange) (sorted [3][]float64) {
	for _, load := range loads {
		load = load[:min(len(load), g.corpus.scale.Exchanges)]
		sorted[0] = append(sorted[0], float64(len(load)))
		for _, e := range load {
			sorted[1], sorted[2] = append(sorted[1], float64(e.Out)), append(sorted[2], float64(e.In))
		}
	}
	for _, values := range sorted {
		slices.Sort(values)
	}
	return sorted
}

func (g *gan) spread(loads [][]online.Exchange, classes []int64) float64 {
	var sum, pairs float64
	previous := map[int64][]float32{}
	for i, class := range classes {
		values := g.corpus.scale.Encode(nil, loads[i])
		if other := previous[class]; other != nil {
			difference := blas32.Vector{N: len(other), Inc: 1, Data: other}
			blas32.Axpy(-1, blas32.Vector{N: len(values), Inc: 1, Data: values}, difference)
			sum, pairs = sum+float64(blas32.Nrm2(difference)), pairs+1
		}
		previous[class] = values
	}
	return sum / max(pairs, 1)
}

func (g *gan) recognised(loads [][]online.Exchange, classes []int64) float64 {
	logits := cgo.Read[float64](forward(g.observer.layers, nn.Pass{Scope: g.Scope}, encode(g.Scope, g.corpus.scale, loads)))
	right := 0
	for i, class := range classes {
		if floats.MaxIdx(logits[i*g.corpus.classes:][:g.corpus.classes]) == int(class) {
			right++
		}
	}
	return float64(right) / float64(len(classes))
}
