// Package textfile reads lines and columns of text as people, Windows and spreadsheets save them.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a file's lines.
const (
	MaxLineBytes = 32 << 20
	// maxIdleLines is how many lines in a row may hold no data.
	maxIdleLines = 2_000_000
)

// ErrIgnored is what a visitor returns for a line that holds no data.
var ErrIgnored = errors.New("the line holds no data")

// Decode returns the text in r as UTF-8, going by its byte-order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// DecodeHead is Decode for the start of a file, whose last character may be cut in two.
func DecodeHead(head []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head)
	return text
}

var buffers = sync.Pool{New: func() any { return new([1 << 16]byte) }}

// Lines calls visit for each line that is neither blank nor a comment, without the white space around it.
// The line is valid only during the call. An error gains the line's number and its start.
func Lines(r io.Reader, visit func(line []byte) error) error {
	buffer, _ := buffers.Get().(*[1 << 16]byte)
	defer buffers.Put(buffer)
	scanner := bufio.NewScanner(filling{Decode(r)})
	scanner.Buffer(buffer[:], MaxLineBytes)
	scanner.Split(wholeLines)
	number, idle := 0, 0
	for scanner.Scan() {
		block, newline := scanner.Bytes(), byte('\n')
		if bytes.IndexByte(block, newline) < 0 {
			newline = '\r'
		}
		for len(block) > 0 {
			end := bytes.IndexByte(block, newline)
			if end < 0 {
				if scanner.Err() != nil { // the line is only as far as a broken stream got
					break
				}
				end = len(block)
			}
			line := bytes.TrimSpace(block[:end])
			block = block[min(end+1, len(block)):]
			number++
			err := ErrIgnored
			// A comment needs its space: "#N/A" is a spreadsheet's lost value.
			if len(line) > 0 && !bytes.HasPrefix(line, []byte("# ")) {
				err = visit(line)
			}
			switch {
			case err == nil:
				idle = 0
			case !errors.Is(err, ErrIgnored):
				return fmt.Errorf("line %d (%.60q): %w", number, line, err)
			case idle == maxIdleLines:
				return fmt.Errorf("line %d: more than the limit of %d lines in a row hold no data", number, maxIdleLines)
			default:
				idle++
			}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %d MB", number+1, MaxLineBytes>>20)
	}
	return scanner.Err()
}

// filling reads as much as is asked for. A Scanner searches a line again after each read, so short reads would take quadratic time.
type filling struct{ io.Reader }

func (f filling) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = f.Reader.Read(p[n:])
		n += more
	}
	return n, err
}

// wholeLines is a bufio.SplitFunc that takes all complete lines at once, which is faster than one by one.
func wholeLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := bytes.LastIndexByte(data, '\n')
	if end < 0 && len(data) > 0 { // a last CR may be half of a CRLF
		end = bytes.LastIndexByte(data[:len(data)-1], '\r')
	}
	if atEOF {
		end = len(data) - 1
	}
	if end < 0 {
		return 0, nil, nil
	}
	return end + 1, data[:end+1], nil
}
