package dataset

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/frugal-wf/frugal/internal/textfile"
)

const (
	// wfDefProxyCell is a cell as the proxy gets it: in a TLS 1.3 record.
	wfDefProxyCell = 536
	// maxBytesPerLine is far above what the proxy writes at once.
	maxBytesPerLine = 4 << 20
)

// parseWFDefProxy reads lines of "unix_ns real_bytes dummy_bytes", which the proxy's threads write out of order.
func parseWFDefProxy(r io.Reader) (parsed, error) {
	var columns textfile.Columns
	var cells events
	err := textfile.Lines(r, func(line []byte) error {
		fields, err := columns.Split(line)
		if err != nil {
			return err
		}
		if len(fields) != 3 {
			return errors.New("not a WFDefProxy log: want nanoseconds, real bytes and dummy bytes")
		}
		at, err := parseNanoseconds(fields[0])
		if err != nil {
			return err
		}
		before := cells.cells
		for i, field := range fields[1:] {
			size, ok := textfile.Number(field)
			switch magnitude := math.Abs(size); {
			case !ok || !whole(size):
				return fmt.Errorf("%.20q is not a signed number of bytes", field)
			case magnitude > maxBytesPerLine:
				return fmt.Errorf("it declares %.0f bytes, and the limit is %d", magnitude, maxBytesPerLine)
			case magnitude == 1 && i == 0 && len(cells.list) == 0:
				return errors.New("the second column looks like a direction, but cell text needs its times in seconds")
			}
			count := math.RoundToEven(math.Abs(size) / wfDefProxyCell) // as Python rounds
			if err := cells.add(event{at, int32(count), directionOf(size), i == 1}); err != nil {
				return err
			}
		}
		if cells.cells == before {
			return textfile.ErrIgnored
		}
		return nil
	})
	if err != nil {
		return parsed{}, err
	}
	cells.sort()
	return parsed{traces: Set{cells.trace()}}, nil
}

func parseNanoseconds(field []byte) (int64, error) {
	n, ok := textfile.Integer(field)
	if !ok || n < 0 {
		return 0, fmt.Errorf("%.24q is not a time in whole nanoseconds, written out in full", field)
	}
	return n, nil
}
