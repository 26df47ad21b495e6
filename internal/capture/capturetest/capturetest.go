// Package capturetest makes captures of imaginary Tor connections, for tests.
package capturetest

import (
	"encoding/binary"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"
)

// Packet is a TCP segment.
type Packet struct {
	// Time counts from the capture's start.
	Time     time.Duration
	From, To netip.AddrPort
	Seq      uint32
	SYN, ACK bool
	Payload  []byte
}

// Packets are in the order of a file.
type Packets []Packet

// Connection builds a connection's packets, a millisecond apart.
type Connection struct {
	Client, Guard netip.AddrPort
	// Seq has the client's and the guard's next sequence numbers.
	Seq [2]uint32
	// Overhead is what encryption adds to a record, and Cell is the size of a cell.
	Overhead, Cell int
	Now            time.Duration
	Packets        Packets
}

// NewConnection returns a connection of TLS 1.2 over IPv4 on which nothing has been seen yet.
func NewConnection() *Connection {
	return &Connection{
		Client: netip.MustParseAddrPort("192.0.2.1:50000"), Guard: netip.MustParseAddrPort("198.51.100.1:9001"),
		Seq: [2]uint32{1000, 5000}, Overhead: 24, Cell: 514,
	}
}

func (c *Connection) add(outgoing bool, p Packet, numbers int) {
	side := 0
	if p.From, p.To = c.Client, c.Guard; !outgoing {
		side, p.From, p.To = 1, c.Guard, c.Client
	}
	p.Time, p.Seq = c.Now, c.Seq[side]
	c.Seq[side] += uint32(numbers)
	c.Now += time.Millisecond
	c.Packets = append(c.Packets, p)
}

// Open adds the TCP handshake.
func (c *Connection) Open() {
	c.add(true, Packet{SYN: true}, 1)
	c.add(false, Packet{SYN: true, ACK: true}, 1)
}

// SendBytes adds full segments, and a last one with the rest.
func (c *Connection) SendBytes(outgoing bool, data []byte) {
	for payload := range slices.Chunk(data, 1448) {
		c.add(outgoing, Packet{ACK: true, Payload: payload}, len(payload))
	}
}

// Noise returns bytes that look like ciphertext.
func Noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data) // it never fails
	return data
}

// Record returns a TLS record of a type and a size.
func Record(kind byte, size int) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{kind, 3, 3}, uint16(size)), Noise(size)...)
}

// Send adds cells in records of at most 4,048 bytes, which they straddle.
func (c *Connection) Send(outgoing bool, cells int) {
	var data []byte
	for left := cells * c.Cell; left > 0; left -= 4048 {
		data = append(data, Record(23, min(left, 4048)+c.Overhead)...)
	}
	c.SendBytes(outgoing, data)
}

// PageLoadBursts are the cells that LoadPage sends in turn, outgoing first.
var PageLoadBursts = []int{1, 1, 2, 30, 1, 60, 1, 20}

// PageLoadCells is the sum of PageLoadBursts.
const PageLoadCells = 116

// LoadPage adds PageLoadBursts, and returns all packets so far.
func (c *Connection) LoadPage() Packets {
	for i, cells := range PageLoadBursts {
		c.Send(i%2 == 0, cells)
	}
	return c.Packets
}

// PageLoad returns the packets of a new connection that loads a page.
func PageLoad() Packets { return NewConnection().LoadPage() }

// IP returns the packet from its IP header on. Its TCP header has options.
func (p Packet) IP() []byte {
	be := binary.BigEndian
	tcp := be.AppendUint32(be.AppendUint16(be.AppendUint16(nil, p.From.Port()), p.To.Port()), p.Seq)
	var flags byte
	if p.SYN {
		flags |= 0x02
	}
	if p.ACK {
		flags |= 0x10
	}
	tcp = slices.Concat(tcp, []byte{0, 0, 0, 0, 8 << 4, flags, 0xff, 0xff, 0, 0, 0, 0}, slices.Repeat([]byte{1}, 12), p.Payload)
	header := append(be.AppendUint16([]byte{0x45, 0}, uint16(20+len(tcp))), 0, 0, 0x40, 0, 64, 6, 0, 0)
	if p.From.Addr().Is6() {
		header = append(be.AppendUint16([]byte{0x60, 0, 0, 0}, uint16(len(tcp))), 6, 64)
	}
	return slices.Concat(header, p.From.Addr().AsSlice(), p.To.Addr().AsSlice(), tcp)
}

// Pcap returns a little-endian file of raw IP packets, timed in microseconds.
func (packets Packets) Pcap() []byte {
	return packets.Encode(binary.LittleEndian, time.Microsecond, 101, 1<<16, Packet.IP)
}

// Encode returns a pcap file with times in a unit, whose packets are frames of a link type cut to a snap length.
func (packets Packets) Encode(order binary.AppendByteOrder, unit time.Duration, link uint32, snap int, frame func(Packet) []byte) []byte {
	magic := map[time.Duration]uint32{time.Microsecond: 0xa1b2c3d4, time.Nanosecond: 0xa1b23c4d}[unit]
	file := order.AppendUint16(order.AppendUint16(order.AppendUint32(nil, magic), 2), 4)
	add := func(fields ...uint32) {
		for _, field := range fields {
			file = order.AppendUint32(file, field)
		}
	}
	add(0, 0, uint32(snap), link)
	for _, p := range packets {
		data := frame(p)
		kept := min(len(data), snap)
		add(uint32(1_700_000_000+p.Time/time.Second), uint32(p.Time%time.Second/unit), uint32(kept), uint32(len(data)))
		file = append(file, data[:kept]...)
	}
	return file
}
