package textfile

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const maxColumns = 64

// Columns splits the lines of a table. The zero value is ready for the first line.
type Columns struct {
	// Header holds the names in the last row before the data. Rows above it are titles.
	Header []string
	// The first row of data fixes the separator and the number of columns.
	separator byte
	count     int
	// numbered is set when the rows start with their own number, as pandas and R write them.
	numbered bool
	fields   [][]byte
}

// Split returns the fields of a row of data, which are valid until the next call.
// It returns ErrIgnored for the header and for a spreadsheet's empty row.
func (c *Columns) Split(line []byte) ([][]byte, error) {
	if c.count == 0 {
		return c.first(line)
	}
	fields := c.split(line, true)
	switch {
	case len(fields) == 0:
		return nil, ErrIgnored
	case len(fields) != c.count:
		return nil, fmt.Errorf("truncated or mixed: %d columns, but the lines before have %d", len(fields), c.count)
	case c.numbered:
		return fields[1:], nil
	}
	return fields, nil
}

func (c *Columns) first(line []byte) ([][]byte, error) {
	c.separator = separatorOf(line)
	fields := c.split(line, true)
	if len(fields) == 0 {
		return nil, ErrIgnored
	}
	if len(fields) > maxColumns {
		return nil, fmt.Errorf("it has more than the limit of %d columns", maxColumns)
	}
	if !slices.ContainsFunc(fields, startsAsNumber) {
		c.Header = nil
		for i, name := range c.split(line, c.separator == ' ') {
			if i > 0 || len(name) > 0 {
				c.Header = append(c.Header, string(name))
			}
		}
		if c.Header == nil {
			c.Header = []string{string(line)}
		}
		return nil, ErrIgnored
	}
	c.count = len(fields)
	c.numbered = c.Header != nil && c.count == len(c.Header)+1 && (string(fields[0]) == "0" || string(fields[0]) == "1")
	return c.Split(line)
}

func startsAsNumber(field []byte) bool {
	field = bytes.TrimLeft(field, "+-.")
	return len(field) > 0 && '0' <= field[0] && field[0] <= '9'
}

// separatorOf prefers the separators that leave a comma free to be a decimal mark.
func separatorOf(line []byte) byte {
	for _, separator := range []byte("\t;|,") {
		if bytes.IndexByte(line, separator) >= 0 {
			return separator
		}
	}
	return ' '
}

// split returns the fields without quotes, and without empty ones at the end.
// With loose, tabs and spaces stand in for each other, and a run of them is one separator.
func (c *Columns) split(line []byte, loose bool) [][]byte {
	separator, other := c.separator, c.separator
	if loose = loose && (separator == '\t' || separator == ' '); loose {
		separator, other = '\t', ' '
	}
	fields, used := c.fields[:0], 0
	for start := 0; start < len(line) && len(fields) <= maxColumns; {
		end, quoted := start, false
		for ; end < len(line) && (quoted || line[end] != separator && line[end] != other); end++ {
			quoted = quoted != (line[end] == '"')
		}
		field := bytes.TrimSpace(line[start:end])
		if len(field) >= 2 && field[0] == '"' && field[len(field)-1] == '"' {
			field = bytes.TrimSpace(field[1 : len(field)-1])
		}
		if len(field) > 0 {
			fields = append(fields, field)
			used = len(fields)
		} else if !loose {
			fields = append(fields, field)
		}
		start = end + 1
	}
	c.fields = fields
	return fields[:used]
}

// Number reads a finite number with a decimal point or a decimal comma.
func Number(field []byte) (float64, bool) {
	switch string(field) {
	case "1":
		return 1, true
	case "-1":
		return -1, true
	}
	x, err := strconv.ParseFloat(strings.Replace(string(field), ",", ".", 1), 64)
	return x, err == nil && math.Abs(x) <= math.MaxFloat64
}

// Integer reads a whole number that is written out in full. A spreadsheet's "1.6E+18" has lost its last digits.
func Integer(field []byte) (int64, bool) {
	n, err := strconv.ParseInt(string(bytes.TrimSuffix(field, []byte(".0"))), 10, 64)
	return n, err == nil
}
