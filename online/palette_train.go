package online

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/seed"
	"github.com/frugal-wf/frugal/internal/settings"
)

// Palette's picture of a load, from its paper.
const (
	paletteSlots = 1000
	slotSeconds  = 0.08
)

// A matrix has a value for each slot of the outgoing direction, then for each of the incoming one.
type matrix []float64

func newMatrix() matrix { return make(matrix, 2*paletteSlots) }

func rowOffset(direction dataset.Direction) int {
	if direction == dataset.Incoming {
		return paletteSlots
	}
	return 0
}

func (m matrix) row(direction dataset.Direction) []float64 {
	return m[rowOffset(direction):][:paletteSlots]
}

func (m matrix) raiseTo(other matrix) {
	for i, value := range other {
		m[i] = max(m[i], value)
	}
}

func (m matrix) distance(other matrix) float64 { return floats.Distance(m, other, 2) }

// count sets m to the trace's cells per slot. Cells after the last slot are left out.
func (m matrix) count(t dataset.Trace) {
	clear(m)
	if t.Len() == 0 {
		return
	}
	start := slices.Min(t.Times)
	for i, direction := range t.Directions {
		if slot := (t.Times[i] - start) / slotSeconds; slot < paletteSlots {
			m[rowOffset(direction)+int(slot)]++
		}
	}
}

// PaletteTraining holds the settings that shape Palette's sets and patterns. A zero field takes the default in its tag.
type PaletteTraining struct {
	SetSize int `json:"set_size" default:"30" range:"1,1000000" help:"k: the fewest sites in an anonymity set"`
	// The paper's rate of 1e-4, times its 100 epochs of about 100 batches.
	Shrink *float64 `json:"shrink" default:"1" range:"0,20" help:"how far shrinking may move a parameter: Adam's rate times its steps"`
	Seed   uint64   `json:"seed"`
}

// TrainPalette groups the monitored sites of traces into anonymity sets, and works out each set's pattern.
func TrainPalette(ctx context.Context, traces dataset.Set, cfg PaletteTraining) (*Palette, error) {
	if err := settings.Resolve(&cfg); err != nil {
		return nil, err
	}
	if err := CheckTimed(traces); err != nil {
		return nil, fmt.Errorf("palette: %w", err)
	}
	if !slices.ContainsFunc(traces, func(t dataset.Trace) bool { return t.Len() > 0 }) {
		return nil, errors.New("palette: the traces have no cells to make a pattern of")
	}
	bySite := traces.BySite()
	sites := slices.DeleteFunc(traces.Sites(), func(site string) bool { return site == dataset.Unmonitored })
	if len(sites) < cfg.SetSize {
		return nil, fmt.Errorf("set-size is %d, but the traces have only %d monitored sites to hide among one another", cfg.SetSize, len(sites))
	}

	peaks, counts := make([]matrix, len(sites)), newMatrix()
	for i, site := range sites {
		peaks[i] = newMatrix()
		for _, trace := range bySite[site] {
			counts.count(trace)
			peaks[i].raiseTo(counts)
		}
	}
	clusters, err := cluster(ctx, peaks, cfg.SetSize, seed.New(cfg.Seed, "palette sets", 0))
	if err != nil {
		return nil, err
	}

	p := &Palette{training: cfg, setOf: map[string]int{}}
	for number, c := range clusters {
		var members dataset.Set
		for _, i := range c.members {
			p.setOf[sites[i]] = number
			members = append(members, bySite[sites[i]]...)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p.patterns = append(p.patterns, newPattern(members, *cfg.Shrink, seed.New(cfg.Seed, "palette shrink", number)))
	}
	return p.With(PaletteConfig{})
}

// siteCluster is an anonymity set: indices of sites, and the most that any of their loads sent in each slot.
type siteCluster struct {
	members []int
	peak    matrix
}

func (c *siteCluster) add(site int, peaks []matrix) {
	c.members = append(c.members, site)
	c.peak.raiseTo(peaks[site])
}

// cluster divides the sites, of which there are size or more, into sets of size or more.
func cluster(ctx context.Context, peaks []matrix, size int, rng *rand.Rand) ([]siteCluster, error) {
	free := rng.Perm(len(peaks))
	takeLeast := func(cost func(site int) float64) int {
		i := least(len(free), func(i int) float64 { return cost(free[i]) })
		site := free[i]
		free = slices.Delete(free, i, i+1)
		return site
	}

	var clusters []siteCluster
	// All zero at first, so the first set starts from a random site.
	farthest := make([]float64, len(peaks))
	for len(free) >= size {
		c := siteCluster{peak: newMatrix()}
		c.add(takeLeast(func(site int) float64 { return -farthest[site] }), peaks)
		for len(c.members) < size {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			c.add(takeLeast(func(site int) float64 { return c.peak.distance(peaks[site]) }), peaks)
		}
		for _, site := range free {
			farthest[site] = max(farthest[site], c.peak.distance(peaks[site]))
		}
		clusters = append(clusters, c)
	}
	for _, site := range free {
		nearest := least(len(clusters), func(i int) float64 { return clusters[i].peak.distance(peaks[site]) })
		clusters[nearest].add(site, peaks)
	}
	return clusters, nil
}

// least returns the first of 0 to count − 1 with the lowest cost.
func least(count int, cost func(i int) float64) int {
	costs := make([]float64, count)
	for i := range costs {
		costs[i] = cost(i)
	}
	return floats.MinIdx(costs)
}

// pattern is how the loads of one anonymity set are sent.
type pattern struct {
	// cells is what a chosen slot sends, and activity how many of the set's loads used the slot.
	cells, activity matrix
}

func newPattern(traces dataset.Set, reach float64, rng *rand.Rand) pattern {
	used, counts := make([][]float64, 2*paletteSlots), newMatrix()
	for _, trace := range traces {
		counts.count(trace)
		for slot, count := range counts {
			if count > 0 {
				used[slot] = append(used[slot], count)
			}
		}
	}
	p := pattern{newMatrix(), newMatrix()}
	for slot, counts := range used {
		slices.Sort(counts)
		p.cells[slot], p.activity[slot] = shrink(counts, rng.NormFloat64(), reach), float64(len(counts))
	}
	for activity := range slices.Chunk(p.activity, paletteSlots) {
		if floats.Sum(activity) == 0 { // a direction that no load used has no slots to prefer
			floats.AddConst(1, activity)
		}
	}
	return p
}

// shrink returns the size of a slot, given the sorted counts of the loads that used it and the initial weight.
//
// The paper minimises, with Adam, half the cells that do not fit plus the dummies beyond ten. Slots do not interact,
// and a slot's gradient keeps its sign for many steps, so Adam moves each parameter at its rate: the published schedule
// gets no farther than about 1, well short of the minimum. Steps of fixed size to the same reach end at the same place.
func shrink(counts []float64, weight, reach float64) float64 {
	if len(counts) == 0 {
		return 1
	}
	const freeDummies, lowest, step = 10, 10, 0.005
	peak := counts[len(counts)-1]
	floor, bias := min(peak, lowest), 0.0
	size := func() float64 { return max(peak*sigmoid(weight), floor) - floor*sigmoid(bias) }
	for range int(math.Round(reach / step)) {
		now := size()
		padded, _ := slices.BinarySearch(counts, now-freeDummies)
		fitting, _ := slices.BinarySearch(counts, now)
		slope := float64(padded) - float64(len(counts)-fitting)/2
		if slope == 0 {
			break
		}
		move := math.Copysign(step, slope)
		if peak*sigmoid(weight) > floor {
			weight -= move
		}
		bias += move
	}
	return min(max(math.Ceil(size()), 1), MaxBurstCells)
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
