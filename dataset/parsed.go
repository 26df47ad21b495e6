package dataset

import (
	"cmp"
	"slices"
	"sync"
)

// parsed is what a text file or a capture holds.
type parsed struct {
	// traces have a Site only if the content gives it.
	traces Set
	// values describes the numbers that came with the cells. What they mean depends on the set's other files too.
	values magnitudes
	// marked lists the cells of its only trace that have the magnitude of a dummy mark.
	marked []int
	// hasMinusOne is set if a value of cell text is -1.
	hasMinusOne bool
	// byClient is set if the file shows that a client recorded it.
	byClient bool
	// remarks name nothing that is particular to the file, so that a set's can be counted.
	remarks []string
}

// builder collects the cells of a trace. The zero value is empty.
type builder struct {
	directions []Direction
	times      []float64
	dummies    []int
	// The traces that it returns lie in these.
	directionSlab slab[Direction]
	timeSlab      slab[float64]
}

var builders = sync.Pool{New: func() any { return new(builder) }}

// newBuilder returns a builder that has grown before, so that reading allocates little but the traces.
func newBuilder() *builder {
	b, _ := builders.Get().(*builder)
	return b
}

func (b *builder) release() {
	b.reset()
	builders.Put(b)
}

func (b *builder) reset() {
	b.directions, b.times, b.dummies = b.directions[:0], b.times[:0], b.dummies[:0]
}

func (b *builder) add(seconds float64, direction Direction, dummy bool) error {
	if len(b.directions) == maxCells {
		return errTooManyCells
	}
	if dummy {
		b.dummies = append(b.dummies, len(b.directions))
	}
	b.directions, b.times = append(b.directions, direction), append(b.times, seconds)
	return nil
}

// take returns the cells as a trace, and leaves the builder empty.
func (b *builder) take() Trace {
	t := Trace{Directions: b.directionSlab.clone(b.directions), Times: b.timeSlab.clone(b.times)}
	t.markDummies(b.dummies)
	b.reset()
	return t
}

// event is cells with a time in nanoseconds on a clock whose origin means nothing.
type event struct {
	nanoseconds int64
	count       int32
	direction   Direction
	dummy       bool
}

// events collects a trace whose first cell is known only at the end, since its lines may be out of order.
type events struct {
	list  []event
	cells int
}

func (e *events) add(next event) error {
	if e.cells += int(next.count); e.cells > maxCells {
		return errTooManyCells
	}
	if next.count > 0 {
		e.list = append(e.list, next)
	}
	return nil
}

// sort keeps the order of equal times.
func (e *events) sort() {
	slices.SortStableFunc(e.list, func(a, b event) int { return cmp.Compare(a.nanoseconds, b.nanoseconds) })
}

// trace counts time from the first cell.
func (e *events) trace() Trace {
	b := newBuilder()
	defer b.release()
	for _, next := range e.list {
		for range next.count {
			_ = b.add(seconds(next.nanoseconds-e.list[0].nanoseconds), next.direction, next.dummy) // counted in add
		}
	}
	return b.take()
}

func seconds(nanoseconds int64) float64 { return float64(nanoseconds) / 1e9 }

func directionIf(outgoing bool) Direction {
	if outgoing {
		return Outgoing
	}
	return Incoming
}
