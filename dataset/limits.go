package dataset

import "fmt"

// The limits on what is read. The largest public sets have 2.25 million traces of 5,000 entries.
const (
	maxTraces = 3_000_000
	// maxLogTraces is lower, since a log declares no count and must be read up to the limit.
	maxLogTraces = 600_000
	// maxCells is the length of a trace, or the width of an array.
	maxCells = 5_000_000
	// maxEntries is the size of an array, padding included.
	maxEntries = 20_000_000_000
	// maxArchives is how deep archives may lie in each other.
	maxArchives = 3
	// maxSeconds is past any Unix time in seconds, and below any recent one in a finer unit.
	maxSeconds = 1e11
)

var (
	errTooManyTraces = fmt.Errorf("it holds more than the limit of %d traces", maxTraces)
	errLogTooLong    = fmt.Errorf("it holds more than the limit of %d traces for one text file; divide it into several", maxLogTraces)
	errTooManyCells  = fmt.Errorf("a trace has more than the limit of %d cells", maxCells)
)

// checkShape refuses a table of rows by its declared size, before any of it is read.
func checkShape(rows, entries int) error {
	switch {
	case rows > maxTraces:
		return fmt.Errorf("it declares %d rows, and the limit is %d", rows, maxTraces)
	case rows > 0 && entries/rows > maxCells:
		return fmt.Errorf("it declares rows of %d entries, and the limit is %d", entries/rows, maxCells)
	case int64(entries) > maxEntries:
		return fmt.Errorf("it declares %d entries, and the limit is %d", entries, int64(maxEntries))
	}
	return nil
}
