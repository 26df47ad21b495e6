package defenses

import "github.com/frugal-wf/frugal/dataset"

// InsertOutgoing returns t with slots[j] outgoing dummies before its cell j; slots[t.Len()] go after the last cell.
// Missing and negative slots count as 0, and slots past that last one join it.
//
// A dummy takes the time of the cell before it, or of the first cell when none is before it, so nothing is delayed.
// Earlier dummy marks are kept. The input is never changed, and must pass [dataset.Set.Validate].
func InsertOutgoing(t dataset.Trace, slots []int) dataset.Trace {
	size := t.Len()
	for _, count := range slots {
		size += max(count, 0)
	}
	if size == t.Len() {
		return t
	}
	out := t
	out.Directions = make([]dataset.Direction, size)
	out.Dummy = make([]bool, size)
	if t.Times != nil {
		out.Times = make([]float64, size)
	}

	var now float64
	if len(t.Times) > 0 {
		now = t.Times[0]
	}
	filled := 0
	emit := func(direction dataset.Direction, dummy bool) {
		out.Directions[filled], out.Dummy[filled] = direction, dummy
		if out.Times != nil {
			out.Times[filled] = now
		}
		filled++
	}
	for j, direction := range t.Directions {
		if j < len(slots) {
			for range slots[j] {
				emit(dataset.Outgoing, true)
			}
		}
		if t.Times != nil {
			now = t.Times[j]
		}
		emit(direction, isDummy(t, j))
	}
	for filled < size {
		emit(dataset.Outgoing, true)
	}
	return out
}
