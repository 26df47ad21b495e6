package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSeconds is past any Unix time in seconds, and below any recent one in a finer unit.
const maxSeconds = 1e11

// cellFile is a parsed file of cell text. What its magnitudes mean depends on the other files of its set.
type cellFile struct {
	signedCells
	times []float64
	// dummies lists the cells with a 1 in a column of dummy marks.
	dummies []int
}

func (f *cellFile) trace(setHasSizes bool) Trace {
	t := f.signedCells.trace(setHasSizes)
	t.Times = f.times
	t.markDummies(f.dummies)
	return t
}

// textBuffers hold one file at a time, so that reading allocates little but the traces.
type textBuffers struct {
	raw  bytes.Buffer
	text []byte
}

var textPool = sync.Pool{New: func() any { return new(textBuffers) }}

func readCellFile(path string) (cellFile, error) {
	f, err := os.Open(path)
	if err != nil {
		return cellFile{}, err
	}
	defer f.Close()
	buf, _ := textPool.Get().(*textBuffers)
	defer textPool.Put(buf)
	buf.raw.Reset()
	if _, err := buf.raw.ReadFrom(f); err != nil {
		return cellFile{}, err
	}
	if buf.text, err = decodeText(buf.text[:0], buf.raw.Bytes()); err != nil {
		return cellFile{}, fmt.Errorf("%s: %w", path, err)
	}
	cells, err := parseCellText(buf.text)
	if err != nil {
		return cellFile{}, fmt.Errorf("%s: %w", path, err)
	}
	return cells, nil
}

func decodeText(dst, raw []byte) ([]byte, error) {
	text, _, err := transform.Append(unicode.BOMOverride(transform.Nop), dst, raw)
	return text, err
}

// parseHead parses the whole lines in the head of a file.
func parseHead(head []byte) (Trace, error) {
	text, err := decodeText(nil, head)
	if err != nil {
		return Trace{}, err
	}
	if end := bytes.LastIndexAny(text, "\r\n"); len(head) == headBytes && end > 0 {
		text = text[:end]
	}
	cells, err := parseCellText(text)
	return cells.trace(false), err
}

// parseCellText reads lines of "value", "time value" or "time direction size-or-mark".
func parseCellText(text []byte) (cellFile, error) {
	if i := bytes.IndexByte(text, 0); i >= 0 {
		return cellFile{}, fmt.Errorf("not cell text, npz, npy or a pickle: byte %d is zero", i)
	}
	newline := []byte("\n")
	if !bytes.Contains(text, newline) {
		newline = []byte("\r")
	}
	p := cellParser{lines: bytes.Count(text, newline) + 1}
	number := 0
	for line := range bytes.SplitSeq(text, newline) {
		number++
		if err := p.parseLine(line); err != nil {
			return cellFile{}, fmt.Errorf("line %d (%.60q): %w", number, bytes.TrimSuffix(line, []byte("\r")), err)
		}
	}
	return p.cellFile, nil
}

const maxColumns = 3

type cellParser struct {
	cellFile
	lines int
	// The first cell's line fixes the separator and the number of columns.
	separator byte
	columns   int
	// previous is the line of the last cell, whose value was value. Most lines repeat the one before.
	previous []byte
	value    float64
	// padded is set once a value of 0 has ended the trace.
	padded bool
	// The third column holds marks (0, 1) or sizes (anything else), never both.
	sawMark, sawSize bool
}

// A header is passed over only if its first name fits our order and our unit: "time_ms" is an error.
var (
	timeHeader      = regexp.MustCompile(`(?i)^(t|time|timestamp|second)s?([ _]?[(\[]?s(ec(onds)?)?[)\]]?)?$`)
	directionHeader = regexp.MustCompile(`(?i)^dir(ections?)?$`)
)

func isHeader(fields [][]byte) bool {
	if len(fields) == 1 {
		return directionHeader.Match(fields[0])
	}
	return timeHeader.Match(fields[0])
}

func (p *cellParser) parseLine(line []byte) error {
	if p.previous != nil && bytes.Equal(line, p.previous) {
		p.repeatCell()
		return nil
	}
	p.previous = nil
	text := bytes.TrimSpace(line)
	// A comment needs its space: "#N/A" is a spreadsheet's lost value.
	if len(text) == 0 || bytes.HasPrefix(text, []byte("# ")) {
		return nil
	}
	if p.columns == 0 {
		p.separator = separatorOf(text)
	}
	var buf [maxColumns + 1][]byte
	fields := splitFields(buf[:0], text, p.separator)
	switch {
	case len(fields) == 0: // a spreadsheet's empty row
		return nil
	case p.columns == 0 && isHeader(fields):
		return nil
	case len(fields) > maxColumns:
		return fmt.Errorf("not cell text, which has at most %d columns", maxColumns)
	case p.columns == 0:
		p.start(len(fields))
	case len(fields) != p.columns:
		return fmt.Errorf("truncated or mixed: %d columns, but the lines before have %d", len(fields), p.columns)
	}
	if err := p.parseCell(fields); err != nil {
		return err
	}
	if !p.padded {
		p.previous = line
	}
	return nil
}

func (p *cellParser) start(columns int) {
	p.columns, p.directions = columns, make([]Direction, 0, p.lines)
	if columns > 1 {
		p.times = make([]float64, 0, p.lines)
	}
}

func (p *cellParser) repeatCell() {
	last := len(p.directions) - 1
	if p.times != nil {
		p.times = append(p.times, p.times[last])
	}
	if n := len(p.dummies); n > 0 && p.dummies[n-1] == last {
		p.dummies = append(p.dummies, last+1)
	}
	p.add(p.value)
}

func (p *cellParser) parseCell(fields [][]byte) error {
	if p.columns > 1 {
		seconds, ok := parseNumber(fields[0])
		if !ok {
			return errors.New("not cell text: want a time in seconds, then +1 or -1")
		}
		if math.Abs(seconds) > maxSeconds {
			return errors.New("the time is too large to be in seconds")
		}
		p.times, fields = append(p.times, seconds), fields[1:]
	}
	value, ok := parseNumber(fields[0])
	switch {
	case !ok || !whole(value):
		return fmt.Errorf("%.20q is not a direction: want +1, -1 or a signed size", fields[0])
	case p.columns == maxColumns:
		if err := p.parseThird(value, fields[1]); err != nil {
			return err
		}
	case value == 0:
		p.padded = true
		p.times = p.times[:min(len(p.times), len(p.directions))]
		return nil
	case p.padded:
		return errors.New("a cell follows a direction of 0, which is padding; write incoming cells as -1")
	}
	p.value = value
	p.add(value)
	return nil
}

func (p *cellParser) parseThird(direction float64, field []byte) error {
	if magnitude := math.Abs(direction); magnitude != 1 && magnitude != dummyValue && magnitude != noiseValue {
		return errors.New("the second of three columns must be +1 or -1")
	}
	third, ok := parseNumber(field)
	switch {
	case !ok || !whole(third):
		return fmt.Errorf("%.20q is neither a dummy mark (0 or 1) nor a size", field)
	case third < 0 && direction > 0:
		return errors.New("the direction is outgoing, but the size is negative")
	case third == 1:
		p.sawMark, p.dummies = true, append(p.dummies, len(p.directions))
	case third == 0:
		p.sawMark = true
	default:
		p.sawSize = true
	}
	if p.sawMark && p.sawSize {
		return errors.New("the third column mixes dummy marks (0 or 1) with sizes")
	}
	return nil
}

// separatorOf prefers the separators that leave a comma free to be a decimal mark.
func separatorOf(line []byte) byte {
	for _, separator := range []byte("\t;,") {
		if bytes.IndexByte(line, separator) >= 0 {
			return separator
		}
	}
	return ' '
}

// splitFields appends the fields that are not empty, without quotes, until fields is full.
// Tabs and spaces stand in for each other.
func splitFields(fields [][]byte, line []byte, separator byte) [][]byte {
	other := separator
	switch separator {
	case '\t':
		other = ' '
	case ' ':
		other = '\t'
	}
	for start := 0; start < len(line) && len(fields) < cap(fields); {
		end := start
		for end < len(line) && line[end] != separator && line[end] != other {
			end++
		}
		field := bytes.TrimSpace(line[start:end])
		if len(field) >= 2 && field[0] == '"' && field[len(field)-1] == '"' {
			field = field[1 : len(field)-1]
		}
		if len(field) > 0 {
			fields = append(fields, field)
		}
		start = end + 1
	}
	return fields
}

// parseNumber reads a finite number with a decimal point or a decimal comma.
func parseNumber(field []byte) (float64, bool) {
	switch string(field) {
	case "1":
		return 1, true
	case "-1":
		return -1, true
	}
	x, err := strconv.ParseFloat(strings.Replace(string(field), ",", ".", 1), 64)
	return x, err == nil && finite(x)
}
