package attacks

import (
	"slices"

	"github.com/frugal-wf/frugal/dataset"
)

// totals returns the features of aligned's trees: sums and quantiles, which survive whatever a defence does to order.
func totals(t dataset.Trace) []float32 {
	c := newClock(t)
	var times [2][]float32 // by lane
	var bunched [2][]float32
	var outgoingBefore, waits []float32
	var now float32
	for cell, direction := range t.Directions {
		now = max(now, float32(c.at(cell)))
		if incoming := times[1]; direction == dataset.Incoming {
			outgoingBefore = append(outgoingBefore, float32(len(times[0])))
			if len(incoming) > 0 && now > incoming[len(incoming)-1] {
				waits = append(waits, now-incoming[len(incoming)-1])
			}
		}
		side := lane(direction)
		if times[side] = append(times[side], now); c.bunched(cell) {
			bunched[side] = append(bunched[side], now)
		}
	}
	var burstSizes [2][]float32
	for _, size := range bursts(t.Directions) {
		side := lane(dataset.Direction(max(min(size, 1), -1)))
		burstSizes[side] = append(burstSizes[side], float32(max(size, -size)))
	}
	for _, list := range [][]float32{waits, burstSizes[0], burstSizes[1]} {
		slices.Sort(list)
	}

	out, in := float32(len(times[0])), float32(len(times[1]))
	row := []float32{in, out, in + out, in / max(in+out, 1), in - out, now, in / (now + 1), float32(len(waits)), float32(len(burstSizes[1])),
		float32(len(bunched[0])), float32(len(bunched[1]))}
	for _, sorted := range [][]float32{times[0], times[1], bunched[0], bunched[1], outgoingBefore, waits, burstSizes[0], burstSizes[1]} {
		for _, share := range []float32{0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 1} {
			row = append(row, nth(sorted, int(share*float32(len(sorted)-1))))
		}
	}
	for cell := 8; cell <= 8192; cell += cell / 2 {
		row = append(row, nth(outgoingBefore, cell), nth(times[1], cell))
	}
	for second := float32(0.5); second <= 64; second *= 1.5 {
		for _, sorted := range [][]float32{times[0], times[1], bunched[0], bunched[1]} {
			sent, _ := slices.BinarySearch(sorted, second)
			row = append(row, float32(sent))
		}
	}
	return append(row, rateTotals(t)...)
}

// nth returns −1 past the end of a list.
func nth(list []float32, n int) float32 {
	if n < 0 || n >= len(list) {
		return -1
	}
	return list[n]
}
