package dataset

import "math"

// The magnitudes with which Gong's code marks dummies: 888 in FRONT and WFDefProxy, 999 in GLUE.
const (
	dummyValue = 888
	noiseValue = 999
)

// cellBytes is the size of a cell in today's Tor.
const cellBytes = 514

const sizesNote = "sizes are dropped: each entry is one cell or packet, and only its direction is kept"

// magnitudes says what came with a set's directions: 1, dummy marks, or sizes in bytes.
type magnitudes struct {
	// sizes is set by any magnitude above 1 that cannot be a dummy mark.
	sizes bool
	// packets is set by any size that is not a cell's.
	packets bool
}

// see takes a value that is whole and not zero, and reports whether it may be a dummy mark.
// 888 and 999 are possible sizes too, so they mark dummies only in a data set without sizes.
func (m *magnitudes) see(value float64) (mayBeMark bool) {
	switch math.Abs(value) {
	case 1:
	case dummyValue, noiseValue:
		return true
	case 498, 509, 512, cellBytes, 536, 543: // a cell's payload, the cell, and the cell in a TLS record
		m.sizes = true
	default:
		m.sizes, m.packets = true, true
	}
	return false
}

func (m *magnitudes) join(other magnitudes) {
	m.sizes, m.packets = m.sizes || other.sizes, m.packets || other.packets
}

// markDummies is for a trace that is still being built.
func (t *Trace) markDummies(cells []int) {
	for _, i := range cells {
		if t.Dummy == nil {
			t.Dummy = make([]bool, t.Len())
		}
		t.Dummy[i] = true
	}
}

// directionOf goes by the sign bit, so that -0.0 is incoming.
func directionOf(value float64) Direction {
	return Outgoing - 2*Direction(math.Float64bits(value)>>63)
}

// whole reports whether x is an integer that a float64 holds exactly.
func whole(x float64) bool { return math.Abs(x) <= 1<<53 && x == float64(int64(x)) }
