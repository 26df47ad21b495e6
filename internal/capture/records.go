package capture

import (
	"encoding/binary"
	"math"
	"slices"
)

// The TLS record layer, from RFC 5246 and RFC 8446.
const (
	recordHeaderBytes = 5
	maxRecordBytes    = 1<<14 + 2048

	changeCipherSpec = 20
	applicationData  = 23
)

// chunk is a TLS record of application data, or bytes in which no record could be made out.
type chunk struct {
	// size leaves out a record's header.
	size     int
	isRecord bool
	// last is the segment with which it was complete.
	last *segment
}

// chunks divides a stream into records as far as its payload was captured.
func (s stream) chunks() []chunk {
	var chunks []chunk
	// A file that was cut short lacks the end of its last packet only.
	cut := slices.IndexFunc(s.pieces, func(p piece) bool { return len(p.captured()) < p.size() })
	stripped := cut >= 0 && (cut < len(s.pieces)-1 || len(s.pieces[cut].payload) == 0 && cut == 0)
	runs := s.runs()
	for i, run := range runs {
		c := cursor{pieces: run}
		var data []byte
		if !stripped {
			for _, p := range run {
				data = append(data, p.captured()...)
			}
		}
		for len(data) > 0 {
			skipped := findRecord(data)
			if skipped == len(data) {
				break
			}
			chunks = c.appendLoose(chunks, skipped)
			data = data[skipped:]
			for size, ok := recordSize(data); ok && size <= len(data); size, ok = recordSize(data) {
				if last := c.advance(size); data[0] == applicationData {
					chunks = append(chunks, chunk{size - recordHeaderBytes, true, last})
				}
				data = data[size:]
			}
			if _, unfinished := recordSize(data); unfinished || len(data) < recordHeaderBytes {
				if i == len(runs)-1 { // the client never got to read it
					return chunks
				}
				break
			}
		}
		chunks = c.appendLoose(chunks, math.MaxInt)
	}
	return chunks
}

// recordSize returns the size, with its header, of the record that data starts with.
func recordSize(data []byte) (int, bool) {
	if len(data) < recordHeaderBytes || data[0] < changeCipherSpec || data[0] > applicationData || data[1] != 3 || data[2] > 4 {
		return 0, false
	}
	size := int(binary.BigEndian.Uint16(data[3:]))
	return recordHeaderBytes + size, size <= maxRecordBytes
}

// findRecord returns where the first record starts, or len(data). Ciphertext looks like a header once in three million
// bytes, so a header counts only at the very start, or if its record leads to another or to the end.
func findRecord(data []byte) int {
	for at := range data {
		size, ok := recordSize(data[at:])
		if !ok {
			continue
		}
		if _, followed := recordSize(data[min(at+size, len(data)):]); at == 0 || followed || at+size == len(data) {
			return at
		}
	}
	return len(data)
}

// cursor moves through the pieces of a run.
type cursor struct {
	pieces []piece
	// used counts the bytes of the first piece that it has passed.
	used int
}

// step passes up to n bytes of one piece.
func (c *cursor) step(n int) (int, *segment) {
	p := c.pieces[0]
	n = min(n, p.size()-c.used)
	if c.used += n; c.used == p.size() {
		c.pieces, c.used = c.pieces[1:], 0
	}
	return n, p.segment
}

// advance passes n bytes, and returns the latest of the segments that carried them.
func (c *cursor) advance(n int) *segment {
	var latest *segment
	for n > 0 {
		passed, s := c.step(n)
		if n -= passed; latest == nil || !s.time.Before(latest.time) {
			latest = s
		}
	}
	return latest
}

// appendLoose passes up to n bytes, with a chunk for each segment's part.
func (c *cursor) appendLoose(chunks []chunk, n int) []chunk {
	for n > 0 && len(c.pieces) > 0 {
		passed, s := c.step(n)
		chunks, n = append(chunks, chunk{size: passed, last: s}), n-passed
	}
	return chunks
}
