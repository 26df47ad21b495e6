package attacks

import (
	"math"

	"github.com/frugal-wf/frugal/dataset"
)

// Aligned's views are even at first and then grow coarser, so that a trace of any length fits.
const (
	// A row holds eight incoming cells, up to the 4,096th, and the last row starts near the 220,000th.
	cellsPerRow, evenCellRows, cellRows = 8, 512, 640
	cellChannels                        = 2*cellsPerRow + 3

	// A row holds two slots of 40 ms, up to 41 s, and the last row starts after half an hour.
	slotSeconds, slotsPerRow, evenSlotRows, slotRows = 0.04, 2, 512, 640
	slotChannels                                     = slotKinds*(slotsPerRow+1) + 1
	// A slot counts the cells of each lane, and then those of them that are bunched.
	slotKinds = 4
)

// place returns the step that x falls in, of steps in all. The first even ones are one wide; from there, x grows e-fold
// in every quarter of the rest.
func place(x float64, even, steps int) int {
	if x < float64(even) {
		return int(x)
	}
	return min(even+int(math.Log(x/float64(even))*float64(steps-even)/4), steps-1)
}

// squash brings counts and waits of any size near one. It is ln(1 + x) at powers of two, and straight in between, which
// a float's bits give for a tenth of the cost.
func squash(x float32) float32 {
	return float32(math.Float32bits(1+x)-math.Float32bits(1)) * (math.Ln2 / (1 << 23))
}

// byIncomingCell fills the view that outgoing cells cannot shift. For each incoming cell it has the outgoing cells and
// the wait since the one before. A row ends with its number of cells, and with how far into the load it is.
func byIncomingCell(t dataset.Trace, values []float32) {
	const waitsPerSecond = 50
	c := newClock(t)
	var incoming, rows int
	var last float64
	for cell, direction := range t.Directions {
		at := place(float64(incoming), evenCellRows*cellsPerRow, cellRows*cellsPerRow)
		rows = at/cellsPerRow + 1
		row := values[(rows-1)*cellChannels:][:cellChannels]
		if direction == dataset.Outgoing {
			row[at%cellsPerRow]++
			continue
		}
		now := max(c.at(cell), last)
		row[cellsPerRow+at%cellsPerRow] += float32(now-last) * waitsPerSecond
		incoming, last = incoming+1, now
		totals := row[2*cellsPerRow:]
		totals[0], totals[1], totals[2] = totals[0]+1.0/cellsPerRow, float32(incoming)/100, float32(now)/2
	}
	for i, value := range values[:rows*cellChannels] {
		values[i] = squash(value)
	}
}

// byTimeSlot fills the view that counts each kind of cell per slot. A row with any cells ends with the time, and with
// each kind's total so far.
func byTimeSlot(t dataset.Trace, values []float32) {
	c := newClock(t)
	var sent [slotKinds]float32
	var rows int
	for cell, direction := range t.Directions {
		now := c.at(cell)
		at := place(now/slotSeconds, evenSlotRows*slotsPerRow, slotRows*slotsPerRow)
		rows = max(rows, at/slotsPerRow+1)
		row := values[at/slotsPerRow*slotChannels:][:slotChannels]
		slot, side := row[slotKinds*(at%slotsPerRow):], lane(direction)
		slot[side], sent[side] = slot[side]+1, sent[side]+1
		if c.bunched(cell) {
			slot[2+side], sent[2+side] = slot[2+side]+1, sent[2+side]+1
		}
		totals := row[slotKinds*slotsPerRow:]
		totals[0], totals[1], totals[2], totals[3], totals[4] = float32(now)/2, sent[0]/20, sent[1]/100, sent[2]/20, sent[3]/100
	}
	for i, value := range values[:rows*slotChannels] {
		values[i] = squash(value)
	}
}
