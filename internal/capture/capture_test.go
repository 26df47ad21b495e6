package capture_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/capture"
	"github.com/frugal-wf/frugal/internal/capture/capturetest"
)

type (
	packet     = capturetest.Packet
	connection = capturetest.Connection
)

// pageLoad is capturetest.PageLoadBursts with the directions as signs.
var pageLoad = []int{1, -1, 2, -30, 1, -60, 1, -20}

func read(t *testing.T, file []byte, opts capture.Options) capture.Result {
	t.Helper()
	require.True(t, capture.Recognises(file))
	result, err := capture.Read(bytes.NewReader(file), opts)
	require.NoError(t, err)
	return result
}

// turns joins the bursts of one direction that follow each other. Incoming ones are negative.
func turns(result capture.Result) []int {
	var turns []int
	for _, b := range result.Bursts {
		n := b.Count
		if !b.Outgoing {
			n = -n
		}
		if last := len(turns) - 1; last >= 0 && turns[last]*n >= 0 {
			turns[last] += n
		} else {
			turns = append(turns, n)
		}
	}
	return turns
}

func cells(t *testing.T, packets capturetest.Packets) []int {
	t.Helper()
	return turns(read(t, packets.Pcap(), capture.Options{}))
}

func after(header string) func(packet) []byte {
	return func(p packet) []byte { return append([]byte(header), p.IP()...) }
}

const macs = "\x02\x00\x00\x00\x00\x01\x02\x00\x00\x00\x00\x02"

func ipv6() *connection {
	c := capturetest.NewConnection()
	c.Client, c.Guard = netip.MustParseAddrPort("[2001:db8::1]:50000"), netip.MustParseAddrPort("[2001:db8::2]:443")
	return c
}

func TestLinkTypesByteOrdersAndClocks(t *testing.T) {
	v4, v6 := capturetest.PageLoad(), ipv6().LoadPage()
	want := read(t, v4.Pcap(), capture.Options{})
	require.Equal(t, pageLoad, turns(want))
	assert.Empty(t, want.Remarks)
	assert.Equal(t, 5*time.Millisecond, want.Bursts[3].Time.Sub(want.Bursts[0].Time), "a record is timed at its last segment")

	for name, c := range map[string]struct {
		packets capturetest.Packets
		link    uint32
		frame   func(packet) []byte
	}{
		"Ethernet":      {v4, 1, after(macs + "\x08\x00")},
		"Ethernet IPv6": {v6, 1, after(macs + "\x86\xdd")},
		"two VLANs":     {v4, 1, after(macs + "\x88\xa8\x00\x01\x81\x00\x00\x02\x08\x00")},
		"a trailer":     {v4, 1, func(p packet) []byte { return append(after(macs+"\x08\x00")(p), 1, 2, 3, 4) }},
		"loopback":      {v4, 0, after("\x02\x00\x00\x00")},
		"macOS IPv6":    {v6, 0, after("\x1e\x00\x00\x00")},
		"cooked":        {v4, 113, after("\x00\x00\x00\x01\x00\x06" + macs[:8] + "\x08\x00")},
		"cooked 2":      {v6, 276, after("\x86\xdd\x00\x00\x00\x00\x00\x02\x00\x01\x00\x06" + macs[:8])},
		"raw IPv6":      {v6, 229, packet.IP},
		"offloaded":     {v4, 228, func(p packet) []byte { return slices.Replace(p.IP(), 2, 4, 0, 0) }},
		"extension header": {v6, 101, func(p packet) []byte {
			ip := slices.Insert(p.IP(), 40, 6, 0, 1, 4, 0, 0, 0, 0)
			binary.BigEndian.PutUint16(ip[4:], uint16(len(ip)-40))
			ip[6] = 0
			return ip
		}},
	} {
		for order, unit := range map[binary.AppendByteOrder]time.Duration{binary.LittleEndian: time.Nanosecond, binary.BigEndian: time.Microsecond} {
			assert.Equal(t, want, read(t, c.packets.Encode(order, unit, c.link, 1<<16, c.frame), capture.Options{}), name)
		}
		stripped := read(t, c.packets.Encode(binary.BigEndian, time.Nanosecond, c.link, 96, c.frame), capture.Options{Packets: true})
		assert.Len(t, stripped.Bursts, len(c.packets), name)
	}
}

func pcapng(t testing.TB, packets capturetest.Packets) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := pcapgo.NewNgWriter(&file, layers.LinkTypeRaw)
	require.NoError(t, err)
	_, err = w.AddInterface(pcapgo.NgInterface{LinkType: layers.LinkTypeEthernet})
	require.NoError(t, err)
	// One interface's packets come before the other's, and both saw the first.
	for index, frame := range []func(packet) []byte{packet.IP, after(macs + "\x08\x00")} {
		for i, p := range packets {
			if data := frame(p); i%2 == index || i == 0 {
				info := gopacket.CaptureInfo{Timestamp: time.Unix(1, int64(p.Time)), CaptureLength: len(data), Length: len(data), InterfaceIndex: index}
				require.NoError(t, w.WritePacket(info, data))
			}
		}
	}
	require.NoError(t, w.Flush())
	return file.Bytes()
}

func TestPcapngWithSeveralInterfaces(t *testing.T) {
	assert.Equal(t, pageLoad, turns(read(t, pcapng(t, capturetest.PageLoad()), capture.Options{})))
}

func TestFramings(t *testing.T) {
	for name, change := range map[string]func(*connection){
		"TLS 1.3":        func(c *connection) { c.Overhead = 17 },
		"ChaCha20":       func(c *connection) { c.Overhead = 16 },
		"512-byte cells": func(c *connection) { c.Cell = 512 },
		"numbers wrap":   func(c *connection) { c.Seq = [2]uint32{math.MaxUint32 - 600, math.MaxUint32 - 20000} },
		"a handshake": func(c *connection) {
			c.Open()
			c.SendBytes(true, capturetest.Record(22, 900))
			c.SendBytes(false, slices.Concat(capturetest.Record(22, 3000), capturetest.Record(20, 1)))
		},
		"starts inside a record": func(c *connection) { c.SendBytes(false, capturetest.Noise(300)) },
	} {
		c := capturetest.NewConnection()
		change(c)
		assert.Equal(t, pageLoad, cells(t, c.LoadPage()), name)
	}

	blockCipher := capturetest.NewConnection()
	for range 40 {
		blockCipher.SendBytes(false, slices.Concat(capturetest.Record(23, 32), capturetest.Record(23, 544)))
	}
	assert.Equal(t, []int{-40}, cells(t, blockCipher.Packets))
}

func TestRetransmissionsAndReordering(t *testing.T) {
	clean := capturetest.PageLoad()
	again := func(p packet, at int) packet {
		p.Time = clean[at].Time
		return p
	}
	merged := again(clean[4], 20)
	merged.Seq, merged.Payload = merged.Seq+100, slices.Concat(clean[4].Payload[100:], clean[5].Payload, clean[6].Payload)
	swapped := slices.Clone(clean)
	swapped[4], swapped[8] = again(clean[8], 4), again(clean[4], 8)

	for name, packets := range map[string]capturetest.Packets{
		"repeated":     slices.Insert(slices.Clone(clean), 20, again(clean[0], 20), again(clean[5], 20)),
		"repacketised": slices.Insert(slices.Clone(clean), 20, merged),
		"swapped":      swapped,
	} {
		assert.Equal(t, pageLoad, cells(t, packets), name)
		assert.Len(t, read(t, packets.Pcap(), capture.Options{Packets: true}).Bursts, len(clean), name)
	}
}

func total(turns []int) (outgoing, incoming int) {
	for _, n := range turns {
		outgoing, incoming = outgoing+max(n, 0), incoming+max(-n, 0)
	}
	return outgoing, incoming
}

func TestIncompleteCaptures(t *testing.T) {
	clean := capturetest.PageLoad()
	snapped := func(snap int) []byte {
		return clean.Encode(binary.LittleEndian, time.Microsecond, 101, snap, packet.IP)
	}
	bridge := slices.Clone(clean)
	for i, p := range bridge {
		bridge[i].Payload = capturetest.Noise(len(p.Payload))
	}
	whole := clean.Pcap()
	for name, c := range map[string]struct {
		file     []byte
		incoming int
		remark   string
	}{
		"options cut off":   {snapped(40), 111, "estimated"},
		"headers only":      {snapped(52), 111, "estimated"},
		"some payload":      {snapped(600), 111, "estimated"},
		"no TLS":            {bridge.Pcap(), 111, "estimated"},
		"a segment is lost": {slices.Delete(slices.Clone(clean), 7, 8).Pcap(), 111 - 1448/514, "missing"},
		"cut short":         {whole[:len(whole)-11], 111 - 20 + 2*4048/514, "middle of a packet"},
	} {
		result := read(t, c.file, capture.Options{})
		outgoing, incoming := total(turns(result))
		assert.Equal(t, 5, outgoing, name)
		assert.InDelta(t, c.incoming, incoming, 1, name)
		assert.Contains(t, strings.Join(result.Remarks, "\n"), c.remark, name)
	}
	assert.Len(t, read(t, whole[:len(whole)-11], capture.Options{Packets: true}).Bursts, len(clean))
	assert.Empty(t, read(t, whole[:24], capture.Options{}).Bursts)
}

func TestTheGuardAndTheClientAreFound(t *testing.T) {
	other := func(address string) *connection {
		c := capturetest.NewConnection()
		c.Guard = netip.MustParseAddrPort(address)
		return c
	}
	download, second := other("203.0.113.1:443"), other("203.0.113.2:9001")
	download.SendBytes(false, slices.Repeat(capturetest.Record(23, 16400), 10))
	for range 9 {
		second.Send(true, 1)
	}
	all := slices.Concat(download.Packets, second.Packets, capturetest.PageLoad()).Pcap()
	result := read(t, all, capture.Options{})
	assert.Equal(t, pageLoad, turns(result))
	assert.Contains(t, strings.Join(result.Remarks, "\n"), "only the busiest")

	guards := []netip.AddrPort{netip.AddrPortFrom(second.Guard.Addr(), 0), capturetest.NewConnection().Guard}
	outgoing, incoming := total(turns(read(t, all, capture.Options{Guards: guards})))
	assert.Equal(t, []int{5 + 9, 111}, []int{outgoing, incoming})
	_, err := capture.Read(bytes.NewReader(download.Packets.Pcap()), capture.Options{Guards: guards})
	require.ErrorContains(t, err, "none of its connections")

	reconnected := capturetest.NewConnection()
	reconnected.LoadPage()
	reconnected.Seq = [2]uint32{7, 7}
	reconnected.Open()
	assert.Equal(t, slices.Concat(pageLoad, pageLoad), cells(t, reconnected.LoadPage()))

	for guard, opened := range map[string]bool{"10.0.0.1:60000": true, "10.0.0.1:443": false, "203.0.113.1:8443": false} {
		upload := other(guard)
		if opened {
			upload.Open()
		}
		upload.Send(false, 1)
		upload.Send(true, 9)
		assert.Equal(t, []int{-1, 9}, cells(t, upload.Packets), guard)
	}
	assert.Equal(t, pageLoad, cells(t, other("10.0.0.1:60000").LoadPage()), "the client sends less")
}

func TestDropSendmes(t *testing.T) {
	assert.Equal(t, []int{1, -1, 2, -30, 1, -80}, turns(read(t, capturetest.PageLoad().Pcap(), capture.Options{DropSendmes: true})))
}

func TestBadCaptures(t *testing.T) {
	clean := capturetest.PageLoad()
	huge := clean.Pcap()
	binary.LittleEndian.PutUint32(huge[24+8:], math.MaxInt32)
	for want, file := range map[string][]byte{
		"truncated or not a capture":    clean.Pcap()[:10],
		"ends before its first packet":  clean.Pcap()[:50],
		"is empty":                      append(clean.Pcap(), make([]byte, 99)...),
		"declares 2147483647 bytes":     huge,
		"(link type 147) has a whole":   clean.Encode(binary.LittleEndian, time.Microsecond, 147, 99, packet.IP),
		"(link type 101) has a whole T": clean.Encode(binary.LittleEndian, time.Microsecond, 101, 30, packet.IP),
	} {
		_, err := capture.Read(bytes.NewReader(file), capture.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func FuzzRead(f *testing.F) {
	c := ipv6()
	c.Open()
	c.Send(true, 1)
	c.SendBytes(false, slices.Concat(capturetest.Noise(3), capturetest.Record(23, 9), capturetest.Record(23, 9)))
	f.Add(c.Packets.Pcap())
	f.Add(pcapng(f, capturetest.PageLoad()[:2]))
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, packets := range []bool{false, true} {
			result, _ := capture.Read(bytes.NewReader(file), capture.Options{Packets: packets})
			require.True(t, slices.IsSortedFunc(result.Bursts, func(a, b capture.Burst) int { return a.Time.Compare(b.Time) }))
		}
	})
}
