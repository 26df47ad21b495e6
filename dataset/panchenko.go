package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/frugal-wf/frugal/internal/textfile"
)

// parsePanchenko reads one visit per line: "url start_ms [guards] time_ms[:guard]:size ...". Positive sizes are incoming.
func parsePanchenko(r io.Reader) (parsed, error) {
	var p parsed
	err := textfile.Lines(r, func(line []byte) error {
		var site string
		var cells events
		fields := 0
		for field := range bytes.FieldsSeq(line) {
			fields++
			_, isNumber := textfile.Integer(field)
			switch {
			case fields == 1:
				site = string(field)
			case fields <= 3 && isNumber:
			case fields == 2:
				return errNotPanchenko
			default:
				if err := p.addPanchenkoItem(&cells, field); err != nil {
					return err
				}
			}
		}
		if fields < 2 {
			return errNotPanchenko
		}
		if len(p.traces) == maxLogTraces {
			return errLogTooLong
		}
		t := cells.trace()
		t.Site = site
		p.traces = append(p.traces, t)
		return nil
	})
	p.values.sizes = p.values.packets
	return p, err
}

var errNotPanchenko = errors.New("not one of Panchenko's lines: want a URL, the start in milliseconds, then time:guard:size items")

func (p *parsed) addPanchenkoItem(cells *events, item []byte) error {
	// An IPv6 address has colons of its own.
	first, last := bytes.IndexByte(item, ':'), bytes.LastIndexByte(item, ':')
	milliseconds, isTime := textfile.Integer(item[:max(first, 0)])
	size, isSize := textfile.Integer(item[last+1:])
	if !isTime || !isSize || size == 0 || milliseconds < 0 || milliseconds > math.MaxInt64/1_000_000 {
		return fmt.Errorf("truncated or damaged: %.60q is not milliseconds:guard:size", item)
	}
	p.values.see(float64(size))
	return cells.add(event{milliseconds * 1e6, 1, directionIf(size < 0), false})
}
