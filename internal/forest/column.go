package forest

import "slices"

const maxBins = 256

// column is one feature of the training rows, reduced to ordered bins.
type column struct {
	// bins has each row's bin.
	bins []uint8
	// lowest and highest have the range of the values in each bin.
	lowest, highest []float32
}

// binColumn puts feature j into bins of about equal size. Equal values share a bin,
// and distinct values never do when there are enough bins to go round.
func binColumn(rows [][]float32, j int) column {
	values := make([]float32, len(rows))
	for i, row := range rows {
		values[i] = row[j]
	}
	sorted := slices.Sorted(slices.Values(values))
	distinct := len(slices.Compact(slices.Clone(sorted)))

	c := column{bins: make([]uint8, len(rows))}
	for start := 0; start < len(sorted); {
		binsLeft := maxBins - len(c.lowest)
		// The size is worked out afresh, so a very common value does not use up the bins of the others.
		size := (len(sorted) - start + binsLeft - 1) / binsLeft
		if distinct <= binsLeft {
			size = 1
		}
		end := start + 1
		for ; end < len(sorted) && (end-start < size || sorted[end] == sorted[end-1]); end++ {
			if sorted[end] != sorted[end-1] {
				distinct--
			}
		}
		distinct--
		c.lowest, c.highest = append(c.lowest, sorted[start]), append(c.highest, sorted[end-1])
		start = end
	}
	for i, value := range values {
		bin, _ := slices.BinarySearch(c.highest, value)
		c.bins[i] = uint8(bin)
	}
	return c
}

// threshold returns a value halfway between two bins, which is below everything in the upper one.
func (c column) threshold(lower, upper int) float32 {
	below, above := c.highest[lower], c.lowest[upper]
	if middle := float32((float64(below) + float64(above)) / 2); middle < above {
		return middle
	}
	return below
}
