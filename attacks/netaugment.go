package attacks

import (
	"math/rand/v2"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
)

// NetAugment's constants.
const (
	largeBurst                   = 10
	untouchedCells               = 20 // a load's first cells are much the same on any network
	alwaysGrowBelow, shrinkAbove = 1000, 4000
	mergeChance, mostMerged      = 0.1, 5
	insertChance                 = 0.3
	longestShift                 = 10
)

// augmenter is NetAugment: it distorts a trace's bursts as another network path might. It follows the paper, where the
// authors' code loses the last bursts and measures a trace's length in bursts.
type augmenter struct {
	cells int
	// outgoing holds the sizes of real outgoing bursts.
	outgoing []int
}

func newAugmenter(sample dataset.Set, cells int) augmenter {
	a := augmenter{cells: cells}
	for _, t := range sample {
		a.outgoing = append(a.outgoing, slices.DeleteFunc(bursts(t.Directions[:min(t.Len(), cells)]), func(size int) bool { return size < 0 })...)
	}
	if len(a.outgoing) == 0 {
		a.outgoing = []int{1}
	}
	return a
}

// bursts returns the length of each run of one direction, signed by it.
func bursts(directions []dataset.Direction) (sizes []int) {
	for cell, direction := range directions {
		if cell == 0 || direction != directions[cell-1] {
			sizes = append(sizes, 0)
		}
		sizes[len(sizes)-1] += int(direction)
	}
	return sizes
}

func (a augmenter) augment(directions []dataset.Direction, random *rand.Rand) []dataset.Direction {
	directions = directions[:min(len(directions), a.cells)]
	sizes := bursts(directions)
	head := 0
	for covered := 0; head < len(sizes) && covered < untouchedCells; head++ {
		covered += max(sizes[head], -sizes[head])
	}
	switch random.IntN(3) {
	case 0:
		resizeBursts(sizes, len(directions), random)
	case 1:
		sizes = slices.Concat(sizes[:head], mergeBursts(sizes[head:], random))
	default:
		sizes = slices.Concat(sizes[:head], a.splitBursts(sizes[head:], random))
	}

	shift := random.IntN(2*longestShift+1) - longestShift
	cells := make([]dataset.Direction, 0, 2*len(directions)+longestShift)
	for range shift {
		cells = append(cells, dataset.Direction(2*random.IntN(2)-1))
	}
	for _, size := range sizes {
		direction := dataset.Outgoing
		if size < 0 {
			direction, size = dataset.Incoming, -size
		}
		for range size {
			cells = append(cells, direction)
		}
	}
	return cells[min(max(-shift, 0), len(cells)):]
}

func resizeBursts(sizes []int, cells int, random *rand.Rand) {
	change := -0.5
	if cells < alwaysGrowBelow || cells <= shrinkAbove && random.IntN(2) == 0 {
		change = 1
	}
	for i, size := range sizes {
		if size <= -largeBurst {
			sizes[i] = int(float64(size) * (1 + change*random.Float64()))
		}
	}
}

// mergeBursts joins some incoming bursts to the next few, and drops the outgoing ones between them.
func mergeBursts(sizes []int, random *rand.Rand) (merged []int) {
	for i := 0; i < len(sizes); i++ {
		size := sizes[i]
		if size < 0 && random.Float64() < mergeChance {
			for more := 1 + random.IntN(mostMerged-1); more > 0 && i+2 < len(sizes); more-- {
				i += 2
				size += sizes[i]
			}
		}
		merged = append(merged, size)
	}
	return merged
}

// splitBursts puts an outgoing burst into some large incoming ones.
func (a augmenter) splitBursts(sizes []int, random *rand.Rand) (split []int) {
	const margin = 3
	for _, size := range sizes {
		if size <= -largeBurst && random.Float64() < insertChance {
			first := margin + random.IntN(-size-2*margin+1)
			split, size = append(split, -first, a.outgoing[random.IntN(len(a.outgoing))]), size+first
		}
		split = append(split, size)
	}
	return split
}
