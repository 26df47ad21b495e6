package forest

import (
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// sample is a row of the bootstrap. Its weight is how often it was drawn.
type sample struct{ row, class, weight int32 }

// split sends the bins up to lower to the left. upper is the next bin that the node has.
type split struct {
	feature, lower, upper int
	// purity is the sum over both sides of Σ weight² / Σ weight. The highest has the lowest Gini impurity.
	purity float64
}

// grower holds what the nodes of one tree reuse.
type grower struct {
	columns  []column
	rng      *rand.Rand
	features []int
	// present lists the classes of the current node, and total has their weights. Elsewhere total is 0.
	present     []int32
	total, left []int64
	// weight and squares are the sum of total and of its squares.
	weight, squares int64
	bins            []uint8
	sorted          []sample
	// binEnd is all zeros between uses.
	binEnd [maxBins]int32
}

func grow(ctx context.Context, columns []column, labels []int, classes int, rng *rand.Rand) (tree, error) {
	samples := bootstrap(labels, rng)
	g := grower{
		columns: columns, rng: rng, features: rng.Perm(len(columns)),
		total: make([]int64, classes), left: make([]int64, classes),
		bins: make([]uint8, len(samples)), sorted: make([]sample, len(samples)),
	}
	type pending struct {
		samples []sample
		// link is where in the tree the parent names this node, or 0 for a left child and the root.
		link int
	}
	var t tree
	for stack := []pending{{samples: samples}}; len(stack) > 0; {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if len(node.samples) > 1000 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if node.link > 0 {
			t[node.link] = float32(t.len())
		}
		g.count(node.samples)
		best := g.bestSplit(node.samples)
		if best.purity == 0 {
			for i, class := range g.present {
				t = append(t, float32(-1-class), float32(g.total[class])/float32(g.weight), float32(len(g.present)-1-i))
			}
			continue
		}
		t = append(t, float32(best.feature), columns[best.feature].threshold(best.lower, best.upper), 0)
		left, right := g.partition(node.samples, best)
		stack = append(stack, pending{right, len(t) - 1}, pending{left, 0})
	}
	return slices.Clone(t), nil
}

func bootstrap(labels []int, rng *rand.Rand) []sample {
	samples := make([]sample, len(labels))
	for row, class := range labels {
		samples[row].row, samples[row].class = int32(row), int32(class)
		samples[rng.IntN(len(labels))].weight++
	}
	return slices.DeleteFunc(samples, func(s sample) bool { return s.weight == 0 })
}

// count makes the samples the current node.
func (g *grower) count(samples []sample) {
	for _, class := range g.present {
		g.total[class] = 0
	}
	g.present, g.weight, g.squares = g.present[:0], 0, 0
	for _, s := range samples {
		if g.total[s.class] == 0 {
			g.present = append(g.present, s.class)
		}
		g.total[s.class] += int64(s.weight)
	}
	for _, class := range g.present {
		g.weight += g.total[class]
		g.squares += g.total[class] * g.total[class]
	}
}

// bestSplit tries √features random features. Its purity is 0 if the node is a leaf.
func (g *grower) bestSplit(samples []sample) (best split) {
	if len(g.present) == 1 {
		return best
	}
	candidates := int(math.Sqrt(float64(len(g.features))))
	// As in scikit-learn, constant features count as tried, but the search goes on until some feature splits.
	for i := 0; i < len(g.features) && (i < candidates || best.purity == 0); i++ {
		j := i + g.rng.IntN(len(g.features)-i)
		g.features[i], g.features[j] = g.features[j], g.features[i]
		if s := g.splitOn(g.features[i], samples); s.purity > best.purity {
			best = s
		}
	}
	return best
}

// splitOn finds the best cut of one feature. Its cost depends on neither the number of classes nor that of bins.
func (g *grower) splitOn(feature int, samples []sample) split {
	var buffer [maxBins]uint8
	used := g.sortByBin(g.columns[feature].bins, samples, buffer[:0])
	best := split{feature: feature}
	left, total := g.left, g.total
	// Σ right² = Σ total² - 2 Σ total·left + Σ left², so only the left side needs counting.
	var weight, squares, cross int64
	var start int32
	for i, bin := range used[:len(used)-1] {
		for _, s := range g.sorted[start:g.binEnd[bin]] {
			w := int64(s.weight)
			weight += w
			squares += w * (2*left[s.class] + w)
			cross += w * total[s.class]
			left[s.class] += w
		}
		start = g.binEnd[bin]
		purity := float64(squares)/float64(weight) + float64(g.squares-2*cross+squares)/float64(g.weight-weight)
		if purity > best.purity {
			best.lower, best.upper, best.purity = int(bin), int(used[i+1]), purity
		}
	}
	for _, bin := range used {
		g.binEnd[bin] = 0
	}
	for _, class := range g.present {
		left[class] = 0
	}
	return best
}

// sortByBin is a counting sort into g.sorted. It appends the bins that occur to used, and sets their g.binEnd.
func (g *grower) sortByBin(column []uint8, samples []sample, used []uint8) []uint8 {
	var occurs [maxBins / 64]uint64
	bins := g.bins[:len(samples)]
	for i, s := range samples {
		bin := column[s.row]
		bins[i] = bin
		g.binEnd[bin]++
		occurs[bin/64] |= 1 << (bin % 64)
	}
	var start int32
	for i, word := range occurs {
		for ; word != 0; word &= word - 1 {
			bin := uint8(64*i + bits.TrailingZeros64(word))
			used = append(used, bin)
			g.binEnd[bin], start = start, start+g.binEnd[bin]
		}
	}
	if len(used) > 1 {
		for i, bin := range bins {
			g.sorted[g.binEnd[bin]] = samples[i]
			g.binEnd[bin]++
		}
	}
	return used
}

// partition keeps the order of the rows on each side, so that columns are read front to back.
func (g *grower) partition(samples []sample, by split) (left, right []sample) {
	column := g.columns[by.feature].bins
	left, right = samples[:0], g.sorted[:0]
	for _, s := range samples {
		if int(column[s.row]) <= by.lower {
			left = append(left, s)
		} else {
			right = append(right, s)
		}
	}
	copy(samples[len(left):], right)
	return left, samples[len(left):]
}
