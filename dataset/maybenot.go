package dataset

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/frugal-wf/frugal/internal/textfile"
)

// fileClock reads nanoseconds from a file's own origin. A Unix time has more digits than a float64, so it counts from the first.
type fileClock struct {
	origin  int64
	started bool
}

func (c *fileClock) seconds(field []byte) (float64, error) {
	const unixTimes = 1e17 // 1973
	at, err := parseNanoseconds(field)
	if !c.started && at > unixTimes {
		c.origin = at
	}
	c.started = true
	return seconds(at - c.origin), err
}

var otherTimeUnit = regexp.MustCompile(`(?i)(^|[ _(\[])([mµu]?s|(milli|micro)?sec(onds)?)[)\]]?$`)

func checkMaybenotHeader(names []string) error {
	switch {
	case otherTimeUnit.MatchString(names[0]):
		return fmt.Errorf("the header says %q, but a Maybenot log's times are nanoseconds", names[0])
	case slices.ContainsFunc(names, isMaybenotEvent):
		return fmt.Errorf("the line before has %.20q for its time", names[0])
	}
	return nil
}

func isMaybenotEvent(text string) bool {
	return slices.Contains([]string{"s", "r", "sn", "rn", "sp", "rp"}, text)
}

// parseMaybenot reads lines of "time_ns,event" or "time_ns,event,size".
func parseMaybenot(r io.Reader) (parsed, error) {
	var p parsed
	var columns textfile.Columns
	var clock fileClock
	cells := newBuilder()
	defer cells.release()
	err := textfile.Lines(r, func(line []byte) error {
		fields, err := columns.Split(line)
		if err != nil {
			return err
		}
		if len(fields) < 2 || len(fields) > 3 {
			return errors.New("not a Maybenot log: want nanoseconds, s or r, and perhaps a size")
		}
		if !clock.started && columns.Header != nil {
			if err := checkMaybenotHeader(columns.Header); err != nil {
				return err
			}
		}
		at, err := clock.seconds(fields[0])
		if err != nil {
			return err
		}
		if len(fields) == 3 {
			size, ok := textfile.Integer(fields[2])
			if !ok || size < 0 {
				return fmt.Errorf("%.20q is not a size", fields[2])
			}
			p.values.see(float64(size))
		}
		if event := strings.ToLower(string(fields[1])); isMaybenotEvent(event) {
			return cells.add(at, directionIf(event[0] == 's'), event[1:] == "p")
		}
		return fmt.Errorf("%.20q is not one of s, r, sn, rn, sp and rp", fields[1])
	})
	p.traces, p.values.sizes = Set{cells.take()}, p.values.packets
	return p, err
}

// appendMaybenot writes a trace that has times, none of them negative.
func appendMaybenot(text []byte, t Trace, markDummies bool) []byte {
	for i, direction := range t.Directions {
		text = strconv.AppendInt(text, int64(math.Round(t.Times[i]*1e9)), 10)
		if direction == Outgoing {
			text = append(text, ",s"...)
		} else {
			text = append(text, ",r"...)
		}
		if markDummies && t.Dummy != nil && t.Dummy[i] {
			text = append(text, 'p')
		} else if markDummies {
			text = append(text, 'n')
		}
		text = append(strconv.AppendInt(append(text, ','), cellBytes, 10), '\n')
	}
	return text
}
