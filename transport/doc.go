// Package transport runs a live defence on a real connection. It drives the same machines as the simulator in package
// defenses, over any [net.Conn], and needs neither cgo nor libtorch.
//
// [Client] and [Bridge.Accept] authenticate the bridge, check that both ends run the same [Defense], and return a
// [Conn]. From then on the link carries only encrypted frames of [FrameSize] bytes, each of which is one of the
// defence's cells. A connection that cannot go on as its defence says is ended; it never goes on undefended.
//
// Machines run for one page load at a time. The client finds loads in the traffic, or is told of them with
// [Conn.Announce]. Between loads nothing is padded, and a lone cell, such as Tor's idle padding, passes the machines by.
//
// docs/transport.md gives the wire format and the limits.
package transport
