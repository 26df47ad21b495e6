package estimator

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
)

// Distance says how rows are compared.
type Distance string

// The distances.
const (
	SquaredL2 Distance = "squared_l2"
	// Cosine is 1 − the cosine of the angle. A row of zeros is at 0 from its like, and at 1 from every other row.
	Cosine Distance = "cosine"
)

// point is a row, and the factor that gives it the length that the distance wants. That is 0 for a row without a direction.
type point struct {
	row    []float32
	factor float64
	site   int
}

// points is a set in the order of its sites.
type points struct {
	list []point
	// starts has the index of each site's first point, and then the number of points.
	starts []int
}

func (p *points) site(c int) span { return span{p.starts[c], p.starts[c+1]} }
func (p *points) all() span       { return span{0, len(p.list)} }

// thinned keeps one in every step of each site's points, and at least one.
func (p *points) thinned(step int) *points {
	thin := &points{starts: []int{0}}
	for c := range len(p.starts) - 1 {
		site := p.site(c)
		thin.list = append(thin.list, p.list[site.start:][:max(1, site.len()/step)]...)
		thin.starts = append(thin.starts, len(thin.list))
	}
	return thin
}

// span is a range of points.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// space holds what is needed to compare the points of some sets.
type space struct {
	// Options has no Product if the integer kernel does that work.
	Options
	sites []string
	// unmonitored is the index of dataset.Unmonitored among the sites, or -1.
	unmonitored int
	// centre is taken from each row before a product, whose rounding errors grow with the rows' lengths.
	centre []float64
}

func (s *space) bfloat16() bool { return s.Product != nil && s.Product.BFloat16() }

// newSpace checks the sets, each of which needs least rows of every site, and returns their points.
func newSpace(options Options, least int, sets ...Features) (*space, []*points, error) {
	if err := options.Check(); err != nil {
		return nil, nil, err
	}
	if options.Product == nil && !hasIntegerKernel {
		options.Product = goProduct{}
	}
	var largest float64
	for i, set := range sets {
		top, err := set.check()
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", setName(sets, i), err)
		}
		if width, first := len(set.Rows[0]), len(sets[0].Rows[0]); width != first {
			return nil, nil, fmt.Errorf("the widths differ: row 0 has %d features in %s, but %d in %s", first, setName(sets, 0), width, setName(sets, i))
		}
		largest = max(largest, top)
	}
	s := &space{Options: options, sites: sitesOf(sets...)}
	if len(s.sites) < 2 {
		return nil, nil, fmt.Errorf("every trace is of site %q; an estimate needs at least 2 sites", s.sites[0])
	}
	s.unmonitored = slices.Index(s.sites, dataset.Unmonitored)

	// A power of two brings the values below 1 and rounds nothing, so no product overflows.
	_, exponent := math.Frexp(largest)
	shrink := math.Ldexp(1, -exponent)
	all := make([]*points, len(sets))
	for i, set := range sets {
		groups, err := set.bySite(s.sites, least, options.Seed)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", setName(sets, i), err)
		}
		p := &points{list: make([]point, 0, len(set.Rows)), starts: []int{0}}
		for site, rows := range groups {
			for _, row := range rows {
				factor := shrink
				if options.Distance == Cosine {
					factor = inverseLength(row)
				}
				p.list = append(p.list, point{row, factor, site})
			}
			p.starts = append(p.starts, len(p.list))
		}
		all[i] = p
	}
	s.centre = centreOf(all[0].list)
	return s, all, nil
}

func setName(sets []Features, i int) string { return cmp.Or(sets[i].Name, fmt.Sprintf("set %d", i+1)) }

func inverseLength(row []float32) float64 {
	var sum float64
	for _, value := range row {
		sum += float64(value) * float64(value)
	}
	if sum == 0 {
		return 0
	}
	return 1 / math.Sqrt(sum)
}

// centreOf takes medians over a sample, since one outlier would drag the mean away from every other row.
func centreOf(list []point) []float64 {
	centre, sample := make([]float64, len(list[0].row)), make([]float64, min(len(list), 101))
	for j := range centre {
		for i := range sample {
			p := list[i*len(list)/len(sample)]
			sample[i] = float64(p.row[j]) * p.factor
		}
		slices.Sort(sample)
		centre[j] = sample[len(sample)/2]
	}
	return centre
}

// distance is the one that decides every close call. Equal rows give equal results, on any machine.
// Under Cosine it is twice 1 − cosine, which orders pairs in the same way.
func distance(a, b *point) float64 {
	if (a.factor == 0) != (b.factor == 0) {
		return 2
	}
	x, y, whole := a.row, b.row[:len(a.row)], len(a.row)/lanes*lanes
	var sums [lanes]float64
	addSquares(&sums, x[:whole], y[:whole], a.factor, b.factor)
	plainAddSquares(&sums, x[whole:], y[whole:], a.factor, b.factor)
	return ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]))
}

// lanes is the number of sums that a distance is made of, so that vector instructions round as plain ones do.
const lanes = 8

// plainAddSquares adds (x·f − y·g)² to each lane in turn.
func plainAddSquares(sums *[lanes]float64, x, y []float32, f, g float64) {
	for i := range x {
		// The outer conversions forbid fused multiply-adds, which would round the two rows differently.
		d := float64(float64(x[i])*f) - float64(float64(y[i])*g)
		sums[i%lanes] += float64(d * d)
	}
}
