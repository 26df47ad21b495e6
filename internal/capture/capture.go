// Package capture turns a pcap or pcapng file of a Tor client's traffic into cells or packets.
//
// The stages are a file each: packets.go decodes TCP segments, connections.go finds the guard, stream.go drops
// retransmissions and orders the bytes, and cells.go counts the cells in them.
package capture

import (
	"bytes"
	"cmp"
	"io"
	"net/netip"
	"slices"
	"time"
)

// Options are the choices of Read.
type Options struct {
	// Packets asks for one event per TCP segment with payload, instead of one per cell.
	Packets bool
	// Guards are the relays whose connections to read; port 0 stands for any. Without them, the guard is looked for.
	Guards []netip.AddrPort
	// DropSendmes leaves out the outgoing cells that are probably Tor's flow control.
	DropSendmes bool
}

// Burst is cells that travel together, or one packet.
type Burst struct {
	Time     time.Time
	Outgoing bool
	Count    int
	// arrival is the place in the file of the segment that completed it.
	arrival int
}

// Result is what a capture holds.
type Result struct {
	// Bursts are in the order of time.
	Bursts []Burst
	// Remarks say what was amiss or estimated. They name nothing that is particular to the file, so they can be counted.
	Remarks []string
}

func (r *Result) remark(text string) {
	if !slices.Contains(r.Remarks, text) {
		r.Remarks = append(r.Remarks, text)
	}
}

const pcapngSignature = "\n\r\r\n"

// Recognises reports whether a file starts as a capture does.
func Recognises(head []byte) bool {
	switch string(head[:min(4, len(head))]) {
	case "\xa1\xb2\xc3\xd4", "\xd4\xc3\xb2\xa1", "\xa1\xb2\x3c\x4d", "\x4d\x3c\xb2\xa1":
		return true
	case pcapngSignature: // text may start like this too, so the byte-order mark must follow
		order := head[min(8, len(head)):]
		return bytes.HasPrefix(order, []byte("\x1a\x2b\x3c\x4d")) || bytes.HasPrefix(order, []byte("\x4d\x3c\x2b\x1a"))
	}
	return false
}

// Read returns the traffic between the client and its guard. A capture without any gives no bursts.
func Read(r io.Reader, opts Options) (Result, error) {
	var result Result
	var all connections
	if err := readSegments(r, &result, all.add); err != nil {
		return Result{}, err
	}
	chosen, err := all.toGuard(opts.Guards, &result)
	if err != nil {
		return Result{}, err
	}
	for _, c := range chosen {
		client := c.client(opts.Guards)
		streams := [2]stream{newStream(c.sent[client], true), newStream(c.sent[1-client], false)}
		if streams[0].hasGaps() || streams[1].hasGaps() {
			result.remark("segments are missing from the capture, and their cells with them")
		}
		if opts.Packets {
			result.Bursts = slices.Concat(result.Bursts, streams[0].packets(), streams[1].packets())
		} else {
			result.addCells(streams)
		}
	}
	slices.SortStableFunc(result.Bursts, func(a, b Burst) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.arrival, b.arrival))
	})
	if opts.DropSendmes && !opts.Packets {
		dropSendmes(result.Bursts)
	}
	return result, nil
}
