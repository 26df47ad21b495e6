package ptspec

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func requestOf(input string) (request Request, answers string, err error) {
	var out bytes.Buffer
	x := &exchange{conn: struct {
		io.Reader
		io.Writer
	}{strings.NewReader(input), &out}}
	request = readRequest(x)
	return request, out.String(), x.err
}

const (
	withPassword = "\x05\x02\x00\x02\x01"
	toLoopback   = "\x05\x01\x00\x01\x7f\x00\x00\x01\x1b\x58"
)

func TestSOCKSRequests(t *testing.T) {
	for input, want := range map[string]Args{
		"\x05\x01\x00" + toLoopback:                             {},
		withPassword + "\x09a=1;b=c=2\x01\x00" + toLoopback:     {"a": "1", "b": "c=2"},
		withPassword + "\x04a=1\\\x06;2;b=3" + toLoopback:       {"a": "1;2", "b": "3"},
		"\x05\x01\x00\x05\x01\x00\x03\x09127.0.0.1\x1b\x58rest": {},
	} {
		request, _, err := requestOf(input)
		require.NoError(t, err, "%q", input)
		assert.Equal(t, Request{netip.MustParseAddrPort("127.0.0.1:7000"), want}, request)
	}
	refusal := string(reply(io.EOF))
	for input, want := range map[string]string{
		"\x04\x01":     "",
		"\x05\x01\x01": "\x05\xff",
		"\x05\x01\x00\x05\x01\x00\x03\x09localhost\x1b\x58": "\x05\x00" + refusal,
		"\x05\x01\x00\x05\x02" + toLoopback[2:]:             "\x05\x00" + refusal,
		withPassword + "\x01a\x01\x00" + toLoopback:         "\x05\x02\x01\x00" + refusal,
	} {
		_, answers, err := requestOf(input)
		require.Error(t, err, "%q", input)
		assert.Equal(t, want, answers)
	}
}

func FuzzSOCKSRequest(f *testing.F) {
	f.Add(withPassword + "\x04a=1\\\x06;2;b=3" + toLoopback)
	f.Fuzz(func(t *testing.T, input string) {
		if request, _, err := requestOf(input); err == nil {
			assert.True(t, request.Bridge.IsValid())
			again, err := parseClientArgs(request.Args.join(";", ";"))
			require.NoError(t, err)
			assert.Equal(t, request.Args, again)
		}
	})
}

// serveOnce returns the address of a server that has one exchange.
func serveOnce(t *testing.T, talk func(x *exchange)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	done := make(chan struct{})
	t.Cleanup(func() {
		listener.Close()
		<-done
	})
	go func() {
		defer close(done)
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			talk(&exchange{conn: conn})
		}
	}()
	return listener.Addr().String()
}

// script expects each odd line, and answers with the next.
func script(t *testing.T, x *exchange, lines ...string) {
	for i := 0; i < len(lines); i += 2 {
		assert.Equal(t, lines[i], string(x.read(len(lines[i]))))
		x.write([]byte(lines[i+1]))
	}
}

func assertStream(t *testing.T, conn net.Conn) {
	defer conn.Close()
	stream, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Equal(t, "stream", string(stream))
}

func TestAProxyIsUsedOrTheDialFails(t *testing.T) {
	// The target would accept, so a dial that went around a refusing proxy would succeed.
	target := netip.MustParseAddrPort(serveOnce(t, func(*exchange) { t.Error("the proxy was bypassed") }))
	port := string([]byte{byte(target.Port() >> 8), byte(target.Port())})
	for scheme, c := range map[string]struct {
		dialogue         []string
		granted, refused string
	}{
		"socks5://me:pw@": {
			[]string{"\x05\x02\x00\x02", "\x05\x02", "\x01\x02me\x02pw", "\x01\x00", toLoopback[:8] + port},
			string(reply(nil)), string(reply(io.EOF)),
		},
		"socks4a://me@": {[]string{"\x04\x01" + port + "\x7f\x00\x00\x01me\x00"}, "\x00\x5a......", "\x00\x5b......"},
		"http://me:pw@": {
			[]string{"CONNECT " + target.String() + " HTTP/1.1\r\nHost: " + target.String() + "\r\nProxy-Authorization: Basic bWU6cHc=\r\n\r\n"},
			"HTTP/1.0 200 OK\r\nVia: test\r\n\r\n", "HTTP/1.1 407 No\r\n\r\n",
		},
	} {
		for _, answer := range []string{c.granted, c.refused} {
			address := serveOnce(t, func(x *exchange) { script(t, x, append(c.dialogue, answer+"stream")...) })
			env, said, err := setup("CLIENT_TRANSPORTS=frugal", "PROXY="+scheme+address)
			require.NoError(t, err)
			assert.Equal(t, "VERSION 1\nPROXY DONE\n", said)
			if conn, err := env.Dialer.Dial(t.Context(), target); answer == c.granted {
				require.NoError(t, err, scheme)
				assertStream(t, conn)
			} else {
				require.ErrorContains(t, err, "through the proxy", scheme)
			}
		}
	}
}

func TestTheExtendedORPort(t *testing.T) {
	cookie, file := strings.Repeat("c", 32), filepath.Join(t.TempDir(), "cookie")
	require.NoError(t, os.WriteFile(file, []byte("! Extended ORPort Auth Cookie !\n"+cookie), 0o600))
	for _, c := range []struct{ torsCookie, verdict, failure string }{
		{cookie, "\x77\x77\x00\x01?\x10\x00\x00\x00", ""},
		{cookie, "\x10\x01\x00\x00", "denied"},
		{"another", "", "does not know the cookie"},
	} {
		address := serveOnce(t, func(x *exchange) {
			script(t, x, "", "\x02\x01\x00", "\x01", "")
			nonces := string(x.read(32)) + strings.Repeat("n", 32)
			hash := func(text string) string {
				mac := hmac.New(sha256.New, []byte(c.torsCookie))
				mac.Write([]byte(text + nonces))
				return string(mac.Sum(nil))
			}
			x.write([]byte(hash("ExtORPort authentication server-to-client hash") + nonces[32:]))
			if c.torsCookie == cookie {
				script(t, x, hash("ExtORPort authentication client-to-server hash"), "\x01",
					"\x00\x01\x00\x07[::1]:5\x00\x02\x00\x06frugal\x00\x00\x00\x00", c.verdict+"stream")
			}
		})
		env, _, err := setup("SERVER_TRANSPORTS=frugal", "EXTENDED_SERVER_PORT="+address, "AUTH_COOKIE_FILE="+file)
		require.NoError(t, err)
		if conn, err := env.DialOR(t.Context(), "frugal", &net.TCPAddr{IP: net.IPv6loopback, Port: 5}); c.failure == "" {
			require.NoError(t, err)
			assertStream(t, conn)
		} else {
			require.ErrorContains(t, err, c.failure)
		}
	}
}
