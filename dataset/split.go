package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	seeded "github.com/frugal-wf/frugal/internal/seed"
)

// Split divides the set into one part per share, with every site divided in the same proportions.
// The shares must sum to 1, and only the first may not be 0: its part gets at least one trace of every site.
// Rounding is carried from site to site, so a tenth of 100 sites with 5 traces each is 50 traces.
//
// The result depends on the seed and the traces, not on their order. Each part is sorted by site and name.
func (s Set) Split(seed uint64, shares ...float64) ([]Set, error) {
	quotas, err := newQuotas(shares)
	if err != nil {
		return nil, err
	}
	groups, sites := s.BySite(), s.Sites()
	// Shuffled, so that rounding favours other sites under another seed.
	shuffle(sites, seed, "split sites")

	parts := make([]Set, len(shares))
	for _, site := range sites {
		traces := groups[site]
		slices.SortFunc(traces, compareTraces)
		shuffle(traces, seed, "split site "+site)
		for p, n := range quotas.divide(len(traces)) {
			parts[p] = append(parts[p], traces[:n]...)
			traces = traces[n:]
		}
	}
	for _, part := range parts {
		slices.SortFunc(part, compareTraces)
	}
	return parts, nil
}

func shuffle[T any](items []T, seed uint64, stream string) {
	seeded.New(seed, stream, 0).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

// compareTraces falls back on the cells, so that even traces without names have one order.
func compareTraces(a, b Trace) int {
	if order := cmp.Or(compareSites(a.Site, b.Site), compareNatural(a.Name, b.Name)); order != 0 {
		return order
	}
	return cmp.Or(slices.Compare(a.Directions, b.Directions), slices.Compare(a.Times, b.Times))
}

// quotas turns shares into whole numbers of traces, one site after another.
type quotas struct {
	shares []float64
	// owed is how far each part has fallen behind its share so far, in traces.
	owed []float64
}

func newQuotas(shares []float64) (*quotas, error) {
	sum := 0.0
	for _, share := range shares {
		if !(share >= 0) {
			return nil, fmt.Errorf("split: share %v is not a fraction between 0 and 1", share)
		}
		sum += share
	}
	if math.Abs(sum-1) > 1e-6 {
		return nil, fmt.Errorf("split: the shares %v sum to %.6g, want 1", shares, sum)
	}
	if shares[0] == 0 {
		return nil, errors.New("split: the first share is 0, but its part must hold every site")
	}
	q := &quotas{shares: slices.Clone(shares), owed: make([]float64, len(shares))}
	for p := range q.shares {
		q.shares[p] /= sum
	}
	return q, nil
}

// divide rounds each part's share of n traces down, then rounds up the parts that are owed most.
func (q *quotas) divide(n int) []int {
	const slack = 1e-9 // 0.29 × 100 is just under 29 in floating point
	counts, left := make([]int, len(q.shares)), n
	var rounded []int
	for p, share := range q.shares {
		exact := share * float64(n)
		counts[p] = int(exact + slack)
		left -= counts[p]
		if rest := exact - float64(counts[p]); rest > slack {
			q.owed[p] += rest
			rounded = append(rounded, p)
		}
	}
	slices.SortStableFunc(rounded, func(a, b int) int { return cmp.Compare(q.owed[b], q.owed[a]) })
	for _, p := range rounded[:left] {
		counts[p]++
		q.owed[p]--
	}
	if counts[0] == 0 {
		largest := slices.Index(counts, slices.Max(counts))
		counts[0], counts[largest] = 1, counts[largest]-1
		q.owed[0]--
		q.owed[largest]++
	}
	return counts
}
