package capture

import (
	"cmp"
	"slices"
)

// stream is the bytes that one end sent, each of them once. gopacket's reassembly cannot stand in for it, since it
// takes a segment's length from the captured payload.
type stream struct {
	outgoing bool
	// pieces are in the stream's order.
	pieces []piece
}

// piece is the bytes from start to end of a stream, which were first seen in a segment that began at origin.
type piece struct {
	start, end, origin int64
	*segment
}

// captured returns the part of its bytes that is in the file.
func (p piece) captured() []byte {
	have := int64(len(p.payload))
	return p.payload[min(p.start-p.origin, have):min(p.end-p.origin, have)]
}

func (p piece) size() int { return int(p.end - p.start) }

// newStream gives each byte to the earliest segment that carried it.
func newStream(segments []segment, outgoing bool) stream {
	slices.SortStableFunc(segments, func(a, b segment) int { return a.time.Compare(b.time) })
	origins := make([]int64, len(segments))
	edges := make([]int64, 0, 2*len(segments))
	for i, s := range segments {
		if i > 0 { // sequence numbers wrap, but neighbours are never 2 GB apart
			origins[i] = origins[i-1] + int64(int32(s.seq-segments[i-1].seq))
		}
		edges = append(edges, origins[i], origins[i]+int64(s.length))
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)

	// next[i] leads to the first edge from i on at which a span starts that no segment has claimed.
	next := make([]int, len(edges))
	for i := range next {
		next[i] = i
	}
	unclaimed := func(i int) int {
		for next[i] != i {
			next[i] = next[next[i]]
			i = next[i]
		}
		return i
	}
	var pieces []piece
	for i := range segments {
		at, _ := slices.BinarySearch(edges, origins[i])
		for at = unclaimed(at); edges[at] < origins[i]+int64(segments[i].length); at = unclaimed(at) {
			if last := len(pieces) - 1; last >= 0 && pieces[last].segment == &segments[i] && pieces[last].end == edges[at] {
				pieces[last].end = edges[at+1]
			} else {
				pieces = append(pieces, piece{edges[at], edges[at+1], origins[i], &segments[i]})
			}
			next[at] = at + 1
		}
	}
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(a.start, b.start) })
	return stream{outgoing, pieces}
}

// runs divides the pieces where bytes are missing.
func (s stream) runs() [][]piece {
	var runs [][]piece
	start := 0
	for i, p := range s.pieces {
		if i+1 == len(s.pieces) || s.pieces[i+1].start != p.end {
			runs, start = append(runs, s.pieces[start:i+1]), i+1
		}
	}
	return runs
}

func (s stream) hasGaps() bool { return len(s.runs()) > 1 }

// packets returns a burst for each segment that brought new bytes.
func (s stream) packets() []Burst {
	var bursts []Burst
	seen := make(map[*segment]bool, len(s.pieces))
	for _, p := range s.pieces {
		if !seen[p.segment] {
			seen[p.segment] = true
			bursts = append(bursts, s.burst(p.segment, 1))
		}
	}
	return bursts
}

func (s stream) burst(at *segment, count int) Burst {
	return Burst{Time: at.time, Outgoing: s.outgoing, Count: count, arrival: at.arrival}
}
