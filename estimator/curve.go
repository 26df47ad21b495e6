package estimator

import (
	"context"
	"math"
	"slices"
)

// An estimate has settled when the last doubling of the traces moved it less than this, and it rests on enough of them.
const (
	settledBER  = 0.01
	settledBits = 0.05
	// With fewer references of a site, a flat curve may only mean that nothing has been learned yet.
	settledReferences = 20
)

// Point is the estimate from some number of traces.
type Point struct {
	// Traces counts all traces that were used.
	Traces int `json:"traces"`
	// References is the least number that any site had as references.
	References int `json:"references_per_site"`
	Figures
}

// Curve is an estimate against the number of traces.
type Curve struct {
	// Points go from few traces to all.
	Points []Point `json:"curve"`
	// Settled is false when more traces may well lower the BER or raise the leak, so that the figures overstate security.
	Settled bool `json:"settled"`
}

// NewCurve judges points that go from few traces to many.
func NewCurve(points []Point) Curve {
	if len(points) < 2 {
		return Curve{Points: points}
	}
	before, last := points[len(points)-2], points[len(points)-1]
	doublings := math.Log2(float64(last.Traces) / float64(before.Traces))
	return Curve{points, last.References >= settledReferences &&
		before.BER-last.BER <= settledBER*doublings && last.MIBits-before.MIBits <= settledBits*doublings}
}

func (s *space) curve(ctx context.Context, a, b *points, whole Figures) (Curve, error) {
	points := []Point{s.point(a, b, whole)}
	steps := []int{2, 4, 8}
	if len(a.list)*len(b.list) > 1<<26 {
		steps = []int{4, 16} // half of the traces would add a quarter to a run that is long already
	}
	for _, step := range steps {
		if points[0].References < 2*step { // with one reference of a site, Ross's estimate says little
			break
		}
		thinA, thinB := a.thinned(step), b.thinned(step)
		views, err := s.search(ctx, thinA, thinB, nil)
		if err != nil {
			return Curve{}, err
		}
		figures, _ := s.figures(views)
		points = append(points, s.point(thinA, thinB, figures))
	}
	slices.Reverse(points)
	return NewCurve(points), nil
}

func (s *space) point(a, b *points, figures Figures) Point {
	p := Point{Traces: len(a.list) + len(b.list), References: len(a.list), Figures: figures}
	for c := range s.sites {
		p.References = min(p.References, a.site(c).len(), b.site(c).len())
	}
	return p
}
