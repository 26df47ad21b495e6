package estimator

import (
	"context"
	"math"
	"slices"
)

// rossK is the number of same-site neighbours in Ross's estimator, as in DeepSE-WF.
const rossK = 5

// MinTraces is the least number of rows that [Estimate] needs of each site, in each of its two sets.
const MinTraces = rossK + 1

// kin says how a reference's site relates to the query's.
type kin int

const (
	sameSite kin = iota
	otherMonitored
	otherUnmonitored
	kins
)

func (s *space) kin(query, reference int) kin {
	switch reference {
	case query:
		return sameSite
	case s.unmonitored:
		return otherUnmonitored
	}
	return otherMonitored
}

// counts has a number of references of each kin.
type counts [kins]int32

func (c *counts) add(other counts) {
	for k := range c {
		c[k] += other[k]
	}
}

// share returns the share of the references that are of one kin.
func (c counts) share(k kin) float64 {
	return float64(c[k]) / float64(c[sameSite]+c[otherMonitored]+c[otherUnmonitored])
}

// closest tallies the rossK smallest distances.
type closest struct {
	// distances ascend. Unused places are infinite.
	distances [rossK]float64
	limit     float64
}

func newClosest(limit float64) closest {
	c := closest{limit: limit}
	for i := range c.distances {
		c.distances[i] = math.Inf(1)
	}
	return c
}

func (c *closest) Reach() float64 { return c.limit }
func (c *closest) Fork() closest  { return newClosest(c.limit) }

func (c *closest) Meet(p *pair, _ kin) {
	if p.low < c.limit && c.limit > 0 {
		if p.settle(); p.low < c.limit {
			c.insert(p.low)
		}
	}
}

func (c *closest) Merge(fork *closest) {
	for _, d := range fork.distances {
		c.insert(d)
	}
}

func (c *closest) insert(d float64) {
	if i, _ := slices.BinarySearch(c.distances[:], d); i < rossK {
		copy(c.distances[i+1:], c.distances[i:])
		c.distances[i] = d
		c.limit = min(c.limit, c.distances[rossK-1])
	}
}

// neighbours tallies the references within a radius, and those that tie for nearest.
type neighbours struct {
	radius, nearest float64
	within, tied    counts
}

func (n *neighbours) Reach() float64   { return max(n.radius, n.nearest) }
func (n *neighbours) Fork() neighbours { return neighbours{radius: n.radius, nearest: n.nearest} }

func (n *neighbours) Meet(p *pair, k kin) {
	// Whether a pair is within the radius is a coin toss, so no branch depends on that.
	if p.low <= n.nearest || one(p.low <= n.radius) != one(p.high <= n.radius) {
		p.settle()
	}
	n.within[k] += one(p.high <= n.radius)
	if p.low <= n.nearest {
		var tied counts
		tied[k] = 1
		n.addNearest(p.low, tied)
	}
}

// one compiles without a branch.
func one(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}

func (n *neighbours) Merge(fork *neighbours) {
	n.within.add(fork.within)
	n.addNearest(fork.nearest, fork.tied)
}

func (n *neighbours) addNearest(d float64, tied counts) {
	if d < n.nearest {
		n.nearest, n.tied = d, tied
	} else if d == n.nearest {
		n.tied.add(tied)
	}
}

// miss is the chance that the nearest reference is of another site, when ties are broken at random.
func (n *neighbours) miss() float64 { return 1 - n.tied.share(sameSite) }

// view is one direction of an estimate: the queries, and their neighbours among the references.
type view struct {
	queries, references *points
	neighbours          []neighbours
}

// search returns both directions. A pass over each site's own pairs sets the radii, and one over all pairs counts.
func (s *space) search(ctx context.Context, a, b *points, progress func(done, total int)) ([2]view, error) {
	var own []tile
	for c := range s.sites {
		own = append(own, s.tiles(a.site(c), b.site(c))...)
	}
	blank := []closest{newClosest(math.Inf(1))}
	ofA, ofB := slices.Repeat(blank, len(a.list)), slices.Repeat(blank, len(b.list))
	if err := sweep(ctx, s, a, b, own, ofA, ofB, nil); err != nil {
		return [2]view{}, err
	}
	views := [2]view{newView(a, b, ofA), newView(b, a, ofB)}
	return views, sweep(ctx, s, a, b, s.tiles(a.all(), b.all()), views[0].neighbours, views[1].neighbours, progress)
}

func newView(queries, references *points, own []closest) view {
	v := view{queries, references, make([]neighbours, len(own))}
	for i, c := range own {
		k := min(rossK, references.site(queries.list[i].site).len()) // a thinned set may have fewer
		v.neighbours[i] = neighbours{radius: c.distances[k-1], nearest: c.distances[0]}
	}
	return v
}
