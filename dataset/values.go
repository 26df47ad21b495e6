package dataset

import "math"

// The magnitudes with which Gong's code marks dummies: 888 in FRONT and WFDefProxy, 999 in GLUE.
const (
	dummyValue = 888
	noiseValue = 999
)

const sizesNote = "values other than ±1 are read as sizes: each is one cell, and only its sign is kept"

// signedCells collects cells that are given as whole numbers: the sign is the direction,
// and the magnitude is 1, a size in bytes or a dummy mark.
type signedCells struct {
	directions []Direction
	// marked lists the cells that have the magnitude of a dummy mark.
	marked []int
	// sizes is set by any other magnitude above 1.
	sizes bool
}

// add takes a value that is whole and not zero.
func (c *signedCells) add(value float64) {
	switch math.Abs(value) {
	case 1:
	case dummyValue, noiseValue:
		c.marked = append(c.marked, len(c.directions))
	default:
		c.sizes = true
	}
	c.directions = append(c.directions, directionOf(value))
}

// trace returns the cells. 888 and 999 are possible sizes too, so they mark dummies only in a data set without sizes.
func (c *signedCells) trace(setHasSizes bool) Trace {
	t := Trace{Directions: c.directions}
	if !setHasSizes {
		t.markDummies(c.marked)
	}
	return t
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
