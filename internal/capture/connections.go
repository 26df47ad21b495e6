package capture

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"time"
)

// connection is a TCP connection. Its arrays have an entry for each end.
type connection struct {
	ends [2]netip.AddrPort
	// sent holds the segments with payload, retransmissions included.
	sent  [2][]segment
	bytes [2]int
	// opener is the end that sent the SYN, or -1 if the capture began later. Its first sequence number is initial.
	opener  int
	initial uint32
	// first and last are the times of its payload.
	first, last time.Time
	// loneCells counts the segments that have the size of one cell in a TLS record.
	loneCells int
}

type connections struct {
	list []*connection
	open map[[2]netip.AddrPort]*connection
}

func (all *connections) add(h header, s segment) {
	ends, end := [2]netip.AddrPort{h.from, h.to}, 0
	if h.from.Compare(h.to) > 0 {
		ends, end = [2]netip.AddrPort{h.to, h.from}, 1
	}
	opening := h.syn && !h.ack
	c := all.open[ends]
	if c == nil || opening && (c.opener != end || c.initial != s.seq) { // ports are used again
		c = &connection{ends: ends, opener: -1}
		if all.open == nil {
			all.open = make(map[[2]netip.AddrPort]*connection)
		}
		all.open[ends], all.list = c, append(all.list, c)
	}
	if opening {
		c.opener, c.initial = end, s.seq
	} else if h.syn {
		c.opener = 1 - end
	}
	if s.length == 0 {
		return
	}
	if h.syn {
		s.seq++ // the SYN itself takes a number
	}
	if c.total() == 0 {
		c.first = s.time
	}
	c.last = s.time
	c.sent[end] = append(c.sent[end], s)
	c.bytes[end] += s.length
	if wholeCells(s.length) == 1 {
		c.loneCells++
	}
}

func (c *connection) total() int { return c.bytes[0] + c.bytes[1] }

// carriesCells tells Tor from other traffic: at least its SENDMEs, one for 100 cells at most, travel alone.
func (c *connection) carriesCells() bool {
	const bytesPerLoneCell = 300 * cellBytes
	return c.loneCells >= 3 && c.total() < c.loneCells*bytesPerLoneCell
}

func isGuard(end netip.AddrPort, guards []netip.AddrPort) bool {
	return slices.Contains(guards, end) || slices.Contains(guards, netip.AddrPortFrom(end.Addr(), 0))
}

// client returns the client's end, by the first sign that holds for one end alone.
func (c *connection) client(guards []netip.AddrPort) int {
	const firstEphemeralPort = 32768
	for _, isServer := range []func(end int) bool{
		func(end int) bool { return isGuard(c.ends[end], guards) },
		func(end int) bool { return c.opener == 1-end },
		func(end int) bool { return c.ends[end].Port() == 443 || c.ends[end].Port() == 9001 },
		func(end int) bool { return c.ends[end].Port() < firstEphemeralPort },
		func(end int) bool { return c.bytes[end] > c.bytes[1-end] },
	} {
		for end := range c.ends {
			if isServer(1-end) && !isServer(end) {
				return end
			}
		}
	}
	return 0
}

// toGuard returns the connections to the given guards. Without any, it returns the busiest that carries cells, or else
// the busiest of all, and those with which the client reached the same guard before or after it.
func (all *connections) toGuard(guards []netip.AddrPort, result *Result) ([]*connection, error) {
	list := slices.DeleteFunc(all.list, func(c *connection) bool { return c.total() == 0 })
	if len(list) == 0 {
		result.remark("no TCP segment has a payload, so the load is empty")
		return nil, nil
	}
	if len(guards) > 0 {
		list = slices.DeleteFunc(list, func(c *connection) bool { return !isGuard(c.ends[0], guards) && !isGuard(c.ends[1], guards) })
		if len(list) == 0 {
			return nil, errors.New("none of its connections is to a guard that was given")
		}
		return list, nil
	}
	busiest := slices.MaxFunc(list, func(a, b *connection) int { return cmp.Compare(a.weight(), b.weight()) })
	client := busiest.client(nil)
	return slices.DeleteFunc(list, func(c *connection) bool {
		own := c.client(nil)
		samePeers := c.ends[own].Addr() == busiest.ends[client].Addr() && c.ends[1-own] == busiest.ends[1-client]
		if c == busiest || samePeers && (c.last.Before(busiest.first) || c.first.After(busiest.last)) {
			return false
		}
		if 20*c.total() > busiest.total() && (c.carriesCells() || !busiest.carriesCells()) {
			result.remark("only the busiest of several busy connections is read; name the guards to read others")
		}
		return true
	}), nil
}

// weight ranks every connection that carries cells above all that do not.
func (c *connection) weight() int64 {
	if c.carriesCells() {
		return int64(c.total()) + 1<<62
	}
	return int64(c.total())
}
