package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABadEnvironmentIsReportedToTor(t *testing.T) {
	client := func(variable string) []string { return []string{"CLIENT_TRANSPORTS=frugal", variable} }
	bridge := func(variable string) []string {
		return []string{"SERVER_TRANSPORTS=frugal", "SERVER_BINDADDR=frugal-127.0.0.1:0", "ORPORT=127.0.0.1:1", variable}
	}
	const options, refused = "SERVER_TRANSPORT_OPTIONS=frugal:", "SMETHOD-ERROR frugal ServerTransportOptions: "
	for want, variables := range map[string][]string{
		"VERSION-ERROR no-version":                             client("MANAGED_TRANSPORT_VER=11"),
		"ENV-ERROR no TOR_PT_STATE_LOCATION":                   client("STATE_LOCATION="),
		"ENV-ERROR need TOR_PT_ORPORT":                         bridge("ORPORT="),
		"CMETHOD-ERROR frugal TOR_PT_OUTBOUND_BIND_ADDRESS_V4": client("OUTBOUND_BIND_ADDRESS_V4=here"),
		"VERSION 1\nCMETHODS DONE":                             client("CLIENT_TRANSPORTS=other"),
		"VERSION 1\nSMETHODS DONE":                             bridge("SERVER_TRANSPORTS=other"),

		"PROXY-ERROR the proxy's scheme": client("PROXY=ftp://me:secret@127.0.0.1:1"),
		"PROXY-ERROR the proxy needs":    client("PROXY=http://me:secret@localhost:1"),
		"PROXY-ERROR a socks4a proxy":    client("PROXY=socks4a://me:secret@127.0.0.1:1"),
		"PROXY-ERROR the proxy's URI":    client("PROXY=http://me:secret%@127.0.0.1:1"),

		refused + "unknown argument":                       bridge(options + "defence=front"),
		refused + `the argument "defense" is given twice`:  bridge(options + "defense=front;frugal:defense=none"),
		refused + "unknown defence":                        bridge(options + "defense="),
		refused + "defence palette: it must be trained":    bridge(options + "defense=palette"),
		refused + `a Bridge line cannot carry "caf\u00e9"`: bridge(options + "defense=café"),
		refused + `a Bridge line cannot carry "a#1"`:       bridge(options + "defense=a#1"),
	} {
		p := launch(t, self(t), t.TempDir(), variables...)
		require.Error(t, p.wait(), want)
		assert.Contains(t, p.String(), want)
		for _, unwanted := range []string{"METHOD frugal", "secret", "panic"} {
			assert.NotContains(t, p.String(), unwanted)
		}
	}
}

func TestAnErrorCannotPassForASecondMessage(t *testing.T) {
	assert.Equal(t, `"\u00e9\nSMETHODS DONE\x00\xff"`, asLine(errors.New("\"é\nSMETHODS DONE\x00\xff\"")))
}

func TestTheSourceAddressIsThatOfTheTargetsFamily(t *testing.T) {
	t.Setenv("TOR_PT_OUTBOUND_BIND_ADDRESS_V4", "192.0.2.1")
	t.Setenv("TOR_PT_OUTBOUND_BIND_ADDRESS_V6", "[2001:db8::1]")
	d, err := newDialer()
	require.NoError(t, err)
	for target, source := range map[string]string{"192.0.2.7": "192.0.2.1:0", "::ffff:192.0.2.7": "192.0.2.1:0", "2001:db8::7": "[2001:db8::1]:0"} {
		assert.Equal(t, source, d.towards(netip.MustParseAddr(target)).LocalAddr.String())
	}
	assert.Nil(t, d.towards(netip.IPv6Loopback()).LocalAddr)
}

func accept(t *testing.T, listener net.Listener) net.Conn {
	conn, err := listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	return conn
}

func take(t *testing.T, conn net.Conn, size int) string {
	data := make([]byte, size)
	_, err := io.ReadFull(conn, data)
	require.NoError(t, err)
	return string(data)
}

// script expects each odd line, and answers with the next.
func script(t *testing.T, conn net.Conn, lines ...string) {
	for i := 0; i < len(lines); i += 2 {
		require.Equal(t, lines[i], take(t, conn, len(lines[i])))
		_, err := io.WriteString(conn, lines[i+1])
		require.NoError(t, err)
	}
}

func TestAProxyIsUsedOrTheDialFails(t *testing.T) {
	// The bridge would accept, so a dial that went around a refusing proxy would succeed.
	p := startPair(t, self(t), transportName, "frugal:defense=none")
	number := netip.MustParseAddrPort(p.address).Port()
	port := string([]byte{byte(number >> 8), byte(number)})
	for scheme, c := range map[string]struct {
		dialogue         []string
		granted, refused string
	}{
		"socks5://me:pw@": {
			[]string{"\x05\x02\x00\x02", "\x05\x02", "\x01\x02me\x02pw", "\x01\x00", "\x05\x01\x00\x01\x7f\x00\x00\x01" + port},
			"\x05\x00\x00\x01......", "\x05\x01\x00\x01......",
		},
		"socks4a://me@": {[]string{"\x04\x01" + port + "\x7f\x00\x00\x01me\x00"}, "\x00\x5a......", "\x00\x5b......"},
		"http://me:pw@": {
			[]string{"CONNECT " + p.address + " HTTP/1.1\r\nHost: " + p.address + "\r\nProxy-Authorization: Basic bWU6cHc=\r\n\r\n"},
			"HTTP/1.0 200 OK\r\nVia: test\r\n\r\n", "HTTP/1.1 407 No\r\n\r\n",
		},
	} {
		upstream := listen(t)
		p.client = launch(t, self(t), t.TempDir(), "CLIENT_TRANSPORTS=frugal", "PROXY="+scheme+upstream.Addr().String())
		p.socks = p.client.await(t, "PROXY DONE\nCMETHOD frugal socks5 ", patience)
		for _, answer := range []string{c.granted, c.refused} {
			outcome := make(chan error)
			go func() {
				_, err := p.request(t, p.args)
				outcome <- err
			}()
			conn := accept(t, upstream)
			if script(t, conn, append(c.dialogue, answer)...); answer == c.refused {
				require.Error(t, <-outcome, scheme)
				p.client.await(t, "through the proxy", patience)
				continue
			}
			link, err := net.Dial("tcp", p.address)
			require.NoError(t, err)
			defer link.Close()
			go io.Copy(link, conn) //nolint:errcheck // ends with the test
			go io.Copy(conn, link) //nolint:errcheck // likewise
			require.NoError(t, <-outcome, scheme)
		}
	}
}

// The cookie's path is relative, and the bridge has changed its directory by the time that it reads it.
func TestTheExtendedORPortIsToldOfTheClient(t *testing.T) {
	p, extended, cookie := startPair(t, self(t), transportName, "frugal:defense=none"), listen(t), strings.Repeat("c", 32)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("cookie", []byte("! Extended ORPort Auth Cookie !\n"+cookie), 0o600))
	bridge := launch(t, self(t), p.bridgeState, "SERVER_TRANSPORTS=frugal", "SERVER_BINDADDR=frugal-127.0.0.1:0",
		"SERVER_TRANSPORT_OPTIONS=frugal:defense=none", "EXTENDED_SERVER_PORT="+extended.Addr().String(), "AUTH_COOKIE_FILE=cookie")
	p.address, _, _ = strings.Cut(bridge.await(t, "SMETHOD frugal ", patience), " ")
	near, err := p.request(t, p.args)
	require.NoError(t, err)

	tor := accept(t, extended)
	script(t, tor, "", "\x01\x00", "\x01", "")
	nonces := take(t, tor, 32) + strings.Repeat("n", 32)
	hash := func(direction string) string {
		mac := hmac.New(sha256.New, []byte(cookie))
		mac.Write([]byte("ExtORPort authentication " + direction + " hash" + nonces))
		return string(mac.Sum(nil))
	}
	script(t, tor, "", hash("server-to-client")+nonces[32:], hash("client-to-server"), "\x01", "\x00\x01\x00", "")
	assert.Contains(t, take(t, tor, int(take(t, tor, 1)[0])), "127.0.0.1:")
	script(t, tor, "\x00\x02\x00\x06frugal\x00\x00\x00\x00", "\x10\x00\x00\x00stream")
	assert.Equal(t, "stream", take(t, near, len("stream")))
}
