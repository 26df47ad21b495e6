package defenses

import (
	"fmt"

	"github.com/frugal-wf/frugal/dataset"
)

const (
	// DefaultOverhead is the bandwidth overhead of a spec that gives none.
	DefaultOverhead = 0.3
	// MaxOverhead is the largest overhead accepted. Anything above it is almost surely a percentage.
	MaxOverhead = 10
)

// CheckOverhead returns an error unless overhead is above 0 and at most [MaxOverhead].
func CheckOverhead(overhead float64) error {
	if overhead > 0 && overhead <= MaxOverhead {
		return nil
	}
	return fmt.Errorf("overhead must be above 0 and at most %d, not %v (shares are fractions: 0.3 is 30 %%)", MaxOverhead, overhead)
}

// Budget returns floor(overhead·cells), the number of dummies that a trace may gain.
// It returns 0 for an overhead that [CheckOverhead] rejects.
func Budget(overhead float64, cells int) int {
	if CheckOverhead(overhead) != nil || cells <= 0 {
		return 0
	}
	// In binary, 0.29·100 falls just short of 29. The margin is far above that error and far below one cell.
	const margin = 1 + 1e-14
	return int(overhead * float64(cells) * margin)
}

// RealCells counts the cells of t that are not marked as dummies. Budgets and costs are shares of this number.
func RealCells(t dataset.Trace) int {
	cells := t.Len()
	for _, dummy := range t.Dummy {
		if dummy {
			cells--
		}
	}
	return cells
}

func isDummy(t dataset.Trace, i int) bool { return i < len(t.Dummy) && t.Dummy[i] }
