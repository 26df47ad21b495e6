package capture

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

const (
	// maxPacketBytes is well above the 512 KB that segmentation offload reaches.
	maxPacketBytes = 1 << 20
	maxPackets     = 5_000_000
)

// segment is a TCP segment.
type segment struct {
	time time.Time
	// arrival is the packet's place in the file.
	arrival int
	seq     uint32
	// length is the size of the payload on the wire, of which payload is the part that was captured.
	length  int
	payload []byte
}

// header is what places a segment in its connection.
type header struct {
	from, to netip.AddrPort
	syn, ack bool
}

type packetReader interface {
	ReadPacketData() ([]byte, gopacket.CaptureInfo, error)
}

// openPackets returns a reader and its link type. In pcapng, each packet brings its own.
func openPackets(r io.Reader) (packetReader, layers.LinkType, error) {
	buffered := bufio.NewReaderSize(r, 1<<16)
	if signature, _ := buffered.Peek(4); string(signature) == pcapngSignature {
		packets, err := pcapgo.NewNgReader(buffered, pcapgo.NgReaderOptions{WantMixedLinkType: true})
		return packets, 0, err
	}
	packets, err := pcapgo.NewReader(buffered)
	if err != nil {
		return nil, 0, err
	}
	packets.SetSnaplen(maxPacketBytes) // many writers exceed the length that they declare
	return packets, packets.LinkType(), nil
}

// readSegments calls add for each TCP segment. A file may end in the middle of a packet, as when tcpdump is killed.
func readSegments(r io.Reader, result *Result, add func(header, segment)) error {
	packets, link, err := openPackets(r)
	if err != nil {
		return fmt.Errorf("truncated or not a capture: %w", err)
	}
	segments := 0
	for n := range maxPackets {
		data, info, err := packets.ReadPacketData()
		ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		switch {
		case info.CaptureLength > maxPacketBytes:
			return fmt.Errorf("packet %d declares %d bytes, and the limit is %d", n+1, info.CaptureLength, maxPacketBytes)
		case err != nil && !ended:
			return fmt.Errorf("packet %d: %w", n+1, err)
		case !ended && info.Length == 0:
			return fmt.Errorf("damaged: packet %d is empty", n+1)
		case ended && (info.CaptureLength > 0 || errors.Is(err, io.ErrUnexpectedEOF)):
			if n == 0 {
				return errors.New("truncated or damaged: it ends before its first packet does")
			}
			result.remark("the capture ends in the middle of a packet")
			data = bytes.TrimRight(data, "\x00") // the part that was never written
		}
		if len(info.AncillaryData) > 0 {
			link, _ = info.AncillaryData[0].(layers.LinkType)
		}
		if h, s, ok := decode(data, link, info.Length); ok {
			if info.Timestamp.IsZero() {
				return fmt.Errorf("packet %d has no time; capture with enhanced packet blocks", n+1)
			}
			s.time, s.arrival = info.Timestamp, n
			add(h, s)
			segments++
		}
		if ended && segments == 0 && n > 0 {
			return fmt.Errorf("none of its %d packets (link type %d) has a whole TCP header", n, link)
		}
		if ended {
			return nil
		}
	}
	return fmt.Errorf("it holds more than the limit of %d packets", maxPackets)
}

// decode finds the first TCP header in a packet that had wireLength bytes. The payload's length comes from the
// IP header before it, since the payload itself may have been stripped.
func decode(data []byte, link layers.LinkType, wireLength int) (h header, s segment, ok bool) {
	const rawBSD, rawOpenBSD = 12, 14
	switch link {
	case rawBSD, rawOpenBSD, layers.LinkTypeIPv4, layers.LinkTypeIPv6:
		link = layers.LinkTypeRaw
	}
	var from, to netip.Addr
	var uncaptured int
	for _, layer := range gopacket.NewPacket(data, link, gopacket.NoCopy).Layers() {
		switch l := layer.(type) {
		case *layers.IPv4:
			from, _ = netip.AddrFromSlice(l.SrcIP)
			to, _ = netip.AddrFromSlice(l.DstIP)
			uncaptured = int(l.Length) - len(l.Contents) - len(l.Payload)
			if len(l.Contents) > 3 && l.Contents[2]|l.Contents[3] == 0 { // segmentation offload leaves the length out
				uncaptured = min(wireLength, maxPacketBytes) - len(data)
			}
		case *layers.IPv6:
			from, _ = netip.AddrFromSlice(l.SrcIP)
			to, _ = netip.AddrFromSlice(l.DstIP)
			uncaptured = int(l.Length) - len(l.Payload)
			if l.HopByHop != nil {
				uncaptured -= l.HopByHop.ActualLength
			}
		case *layers.TCP: // its fixed fields are set even if its options were cut off
			const minDataOffset = 5
			length := len(l.Contents) + len(l.Payload) + max(uncaptured, 0) - 4*int(l.DataOffset)
			h = header{netip.AddrPortFrom(from, uint16(l.SrcPort)), netip.AddrPortFrom(to, uint16(l.DstPort)), l.SYN, l.ACK}
			if l.RST { // its payload is no part of the stream
				length = 0
			}
			return h, segment{seq: l.Seq, length: length, payload: l.Payload}, l.DataOffset >= minDataOffset && length >= 0
		}
	}
	return header{}, segment{}, false
}
