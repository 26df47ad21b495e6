package dataset

import (
	"bytes"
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

// parseCellText reads lines of "value", "time value" or "time direction size-or-mark", or the columns that a header names.
func parseCellText(r io.Reader) (parsed, error) {
	p := cellParser{cells: newBuilder()}
	defer p.cells.release()
	if err := textfile.Lines(r, p.parseLine); err != nil {
		return parsed{}, err
	}
	if header := p.columns.Header; p.layout == nil && header != nil {
		if _, err := layoutOfHeader(header); err != nil {
			return parsed{}, err
		}
	}
	untimed := p.layout == nil || p.layout.time < 0
	if untimed {
		p.cells.times = p.cells.times[:0] // so that no room is taken for them
	}
	t := p.cells.take()
	if untimed {
		t.Times = nil
	}
	p.traces = Set{t}
	return p.parsed, nil
}

// cellLayout gives the places of the columns, or -1 for those that a file lacks.
type cellLayout struct{ time, value, third int }

// A time's name must fit our unit: "time_ms" is an error.
var (
	timeHeader      = regexp.MustCompile(`(?i)^((rel(ative)?[ _]?)?time[ _]?(stamp)?|t|second)s?([ _]?[(\[]?s(ec(onds)?)?[)\]]?)?$`)
	directionHeader = regexp.MustCompile(`(?i)^(dir|direction|sign|cell|value)s?$`)
	sizeHeader      = regexp.MustCompile(`(?i)^((packet|signed)[ _]?)?(size|len|length|bytes)$`)
	dummyHeader     = regexp.MustCompile(`(?i)^(is[ _]?)?(dummy|padding|mark)$`)
)

func layoutOfHeader(names []string) (*cellLayout, error) {
	l := cellLayout{
		time:  slices.IndexFunc(names, timeHeader.MatchString),
		value: slices.IndexFunc(names, directionHeader.MatchString),
		third: slices.IndexFunc(names, func(name string) bool { return sizeHeader.MatchString(name) || dummyHeader.MatchString(name) }),
	}
	if l.value < 0 && l.third >= 0 && sizeHeader.MatchString(names[l.third]) {
		l.value, l.third = l.third, -1
	}
	// A column that we passed over could be the time in another unit, or tell several traces apart.
	for i, name := range names {
		if i != l.time && i != l.value && i != l.third {
			return nil, fmt.Errorf("not cell text: the header has the column %.40q; want time (in seconds), direction, and size or dummy", name)
		}
	}
	if l.value < 0 {
		return nil, fmt.Errorf("not cell text: the header %.60q has no direction", strings.Join(names, " "))
	}
	return &l, nil
}

type cellParser struct {
	parsed
	cells   *builder
	columns textfile.Columns
	// layout is nil until the first cell.
	layout *cellLayout
	// previous is the line of the last cell, which most lines repeat. It is empty if that cell was a dummy.
	previous []byte
	// usual is set while parseUsual succeeds.
	usual bool
	// padded is set once a value of 0 has ended the trace.
	padded bool
	// The third column holds marks (0, 1) or sizes (anything else), never both.
	sawMark, sawSize bool
}

func (p *cellParser) parseLine(line []byte) error {
	if bytes.Equal(line, p.previous) {
		last := len(p.cells.directions) - 1
		return p.cells.add(p.cells.times[last], p.cells.directions[last], false)
	}
	if seconds, direction, ok := p.parseUsual(line); ok {
		p.previous, p.hasMinusOne = append(p.previous[:0], line...), p.hasMinusOne || direction == Incoming
		return p.cells.add(seconds, direction, false)
	}
	p.previous = p.previous[:0]
	fields, err := p.columns.Split(line)
	if err != nil {
		return err
	}
	if p.layout == nil {
		if err := p.start(len(fields)); err != nil {
			return err
		}
		p.usual = p.columns.Header == nil && len(fields) == 2 && bytes.Contains(line, []byte("\t"))
	}
	dummy, err := p.parseCell(fields)
	if err == nil && !dummy {
		p.previous = append(p.previous, line...)
	}
	return err
}

// parseUsual is a short cut for "time<TAB>±1", once the first line has shown that the file has this layout.
func (p *cellParser) parseUsual(line []byte) (float64, Direction, bool) {
	if !p.usual || p.padded {
		return 0, 0, false
	}
	time, incoming := bytes.CutSuffix(line, []byte("\t-1"))
	if !incoming {
		time = bytes.TrimSuffix(line, []byte("\t1"))
	}
	seconds, err := strconv.ParseFloat(string(time), 64)
	// One failure ends the attempts, each of which would allocate its error.
	p.usual = err == nil && len(time) < len(line) && math.Abs(seconds) <= maxSeconds
	return seconds, directionIf(!incoming), p.usual
}

func (p *cellParser) start(columns int) (err error) {
	layouts := []cellLayout{{-1, 0, -1}, {0, 1, -1}, {0, 1, 2}}
	switch header := p.columns.Header; {
	case header != nil:
		if p.layout, err = layoutOfHeader(header); err == nil && len(header) != columns {
			err = fmt.Errorf("%d columns, but the header names %d", columns, len(header))
		}
	case columns > len(layouts):
		err = fmt.Errorf("not cell text, which has at most %d columns", len(layouts))
	default:
		p.layout = &layouts[columns-1]
	}
	return err
}

// parseCell reports whether the cell is or may be a dummy.
func (p *cellParser) parseCell(fields [][]byte) (dummy bool, err error) {
	var seconds float64
	if p.layout.time >= 0 {
		if seconds, err = parseSeconds(fields[p.layout.time]); err != nil {
			return false, err
		}
	}
	value, ok := textfile.Number(fields[p.layout.value])
	switch {
	case !ok || !whole(value):
		return false, fmt.Errorf("%.20q is not a direction: want +1, -1 or a signed size", fields[p.layout.value])
	case p.layout.third >= 0:
		if dummy, err = p.parseThird(value, fields[p.layout.third]); err != nil {
			return false, err
		}
	case value == 0:
		p.padded = true
		return false, textfile.ErrIgnored
	case p.padded:
		return false, errors.New("a cell follows a direction of 0, which is padding; write incoming cells as -1")
	}
	p.hasMinusOne = p.hasMinusOne || value == -1
	mayBeMark := p.values.see(value)
	if mayBeMark {
		p.marked = append(p.marked, len(p.cells.directions))
	}
	return dummy || mayBeMark, p.cells.add(seconds, directionOf(value), dummy)
}

func parseSeconds(field []byte) (float64, error) {
	seconds, ok := textfile.Number(field)
	if !ok {
		return 0, errors.New("not cell text: want a time in seconds, then +1 or -1")
	}
	if math.Abs(seconds) > maxSeconds {
		return 0, errors.New("the time is too large to be in seconds, and is not WFDefProxy's nanoseconds written out in full")
	}
	return seconds, nil
}

func (p *cellParser) parseThird(direction float64, field []byte) (dummy bool, err error) {
	if magnitude := math.Abs(direction); magnitude != 1 && magnitude != dummyValue && magnitude != noiseValue {
		return false, errors.New("the second of three columns must be +1 or -1")
	}
	third, ok := textfile.Number(field)
	switch {
	case !ok || !whole(third):
		return false, fmt.Errorf("%.20q is neither a dummy mark (0 or 1) nor a size", field)
	case third < 0 && direction > 0:
		return false, errors.New("the direction is outgoing, but the size is negative")
	case third == 0, third == 1:
		p.sawMark = true
	default:
		// Sizes in their own column leave 888 in the second to be a mark.
		var size magnitudes
		size.see(third)
		p.sawSize, p.values.packets = true, p.values.packets || size.packets
	}
	if p.sawMark && p.sawSize {
		return false, errors.New("the third column mixes dummy marks (0 or 1) with sizes")
	}
	return third == 1, nil
}
