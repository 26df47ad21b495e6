package defenses

import (
	"errors"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
)

// matchRealCells pairs the real cells of two valid traces, in order within each direction, and gives visit each
// pair's times (0 without times). It returns an error if after is not a defended form of before.
func matchRealCells(before, after dataset.Trace, visit func(was, is float64)) error {
	if err := checkOutline(before, after); err != nil {
		return err
	}
	var nextIncoming, nextOutgoing int // where each direction's search in before resumes
	furthest := -1
	for j, direction := range after.Directions {
		if isDummy(after, j) {
			continue
		}
		next := &nextIncoming
		if direction == dataset.Outgoing {
			next = &nextOutgoing
		}
		i := *next
		for i < before.Len() && (before.Directions[i] != direction || isDummy(before, i)) {
			i++
		}
		if i == before.Len() {
			return errors.New("a real cell changed direction")
		}
		*next = i + 1

		var was, is float64
		if before.Times != nil {
			was, is = before.Times[i], after.Times[j]
		}
		switch {
		case is < was:
			return fmt.Errorf("real cell %d leaves early: at %v s instead of %v s", i, is, was)
		case i < furthest && is == was:
			return fmt.Errorf("real cell %d is out of order: it follows cell %d without having been delayed", i, furthest)
		}
		furthest = max(furthest, i)
		visit(was, is)
	}
	return nil
}

// checkOutline makes the checks that need no pairing of cells.
func checkOutline(before, after dataset.Trace) error {
	switch was, is := RealCells(before), RealCells(after); {
	case after.Name != before.Name || after.Site != before.Site:
		return fmt.Errorf("it came back as %q of site %q", after.Name, after.Site)
	case is < was:
		return fmt.Errorf("only %d of its %d real cells are left", is, was)
	case is > was:
		return fmt.Errorf("its %d real cells became %d: added cells must be marked as dummies", was, is)
	case after.Len() < before.Len():
		return errors.New("dummies that it already had were dropped")
	case before.Len() > 0 && (before.Times == nil) != (after.Times == nil):
		return errors.New("it must have times if, and only if, the original has them")
	case slices.IsSorted(before.Times) && !slices.IsSorted(after.Times):
		return errors.New("its times run backwards")
	}
	return nil
}
