package main

import (
	"bytes"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/transport"
)

// exchange sends data each way, with a half-close in between.
func exchange(t *testing.T, near, far *net.TCPConn) {
	t.Helper()
	for _, way := range [][2]*net.TCPConn{{near, far}, {far, near}} {
		data := randomBytes(2000)
		_, err := way[0].Write(data)
		require.NoError(t, err)
		require.NoError(t, way[0].CloseWrite())
		received, err := io.ReadAll(way[1])
		require.NoError(t, err)
		require.True(t, bytes.Equal(data, received), "%d bytes came", len(received))
	}
}

func assertMode(t *testing.T, want os.FileMode, path ...string) {
	t.Helper()
	info, err := os.Stat(filepath.Join(path...))
	require.NoError(t, err)
	assert.Equal(t, want, info.Mode().Perm(), "%s", path)
}

func TestWithNoOptionsBothEndsRunTheDefault(t *testing.T) {
	p := startPair(t, self(t), transportName, "")
	spec, key, _ := strings.Cut(p.args, ";")
	assert.Equal(t, "defense="+defaultDefense, spec)
	line, err := os.ReadFile(filepath.Join(p.bridgeState, bridgeLineFile))
	require.NoError(t, err)
	assert.Contains(t, string(line), "\nBridge frugal "+p.address+" "+spec+" "+key+"\n")
	assertMode(t, 0o700, p.bridgeState)
	assertMode(t, 0o600, p.bridgeState, keyFile)

	p.args = key
	near, far := p.connect(t)
	exchange(t, near, far)

	again := launch(t, self(t), p.bridgeState, "SERVER_TRANSPORTS=other,frugal", "SERVER_BINDADDR=frugal-127.0.0.1:0", "ORPORT=127.0.0.1:1")
	assert.Contains(t, again.await(t, "SMETHOD frugal", patience), key)
}

func TestABadBridgeLineIsRefusedAndHarmsNoOtherConnection(t *testing.T) {
	p := startPair(t, self(t), transportName, `frugal:defense=front\:n=10,wmin=2`)
	near, far := p.connect(t)
	silent, err := net.Dial("tcp", p.socks)
	require.NoError(t, err)
	defer silent.Close()

	_, key, _ := strings.Cut(p.args, ";")
	for args, message := range map[string]string{
		key:                                      `this one runs \042` + defaultDefense,
		key + ";defense=front":                   `this one runs \042front\042, and the other \042front:n=10,wmin=2\042`,
		key + ";defence=front":                   `unknown argument \042defence`,
		key + ";defense=front;defense=none":      "is given twice",
		key + ";front":                           "not key=value",
		key + ";defense=random":                  "cannot run on a connection",
		key + ";defense=front:overhead=0.3":      "no traces here to fit",
		key + ";defense=absent.model":            "belongs in tor's pt_state folder",
		key + ";defense=../other.model":          "without a path",
		"defense=front":                          "key=: a key is 43 characters",
		"key=" + transport.PublicKey{9}.String(): "the key is wrong",
	} {
		_, err := p.request(t, args)
		require.Error(t, err, args)
		p.client.await(t, message, patience)
	}
	p.bridge.await(t, "disagree on the defence", patience)
	p.address = strings.Replace(p.address, "127.0.0.1", "localhost", 1)
	_, err = p.request(t, p.args)
	require.Error(t, err, "a name was looked up")
	p.client.await(t, "must be an IP address", patience)
	exchange(t, near, far)
}

func TestLogsHoldNoAddressAndNoSite(t *testing.T) {
	install, site := withModel(t)
	p := startPair(t, self(t), transportName, "frugal:defense="+modelName, install)
	say := announce(t, p.clientState)
	assertMode(t, 0o700, p.clientState, filepath.Dir(announceSocket))
	assertMode(t, 0o600, p.clientState, announceSocket)
	assert.Contains(t, say(site), "error")
	assert.Equal(t, "ok", say("load "+site+"\r"))
	near, far := p.connect(t)
	exchange(t, near, far)

	// The error of a reset names both addresses.
	reset, err := net.Dial("tcp", p.address)
	require.NoError(t, err)
	require.NoError(t, reset.(*net.TCPConn).SetLinger(0))
	reset.Close()
	assert.Contains(t, p.bridge.await(t, "turned away", patience), "[scrubbed]")
	for line := range strings.Lines(p.bridge.String() + "\n" + p.client.String()) {
		assert.NotContains(t, line, site)
		if !strings.Contains(line, "METHOD frugal") {
			assert.NotContains(t, line, "127.0.0.1")
		}
	}
}

func TestScrub(t *testing.T) {
	assert.Equal(t, "read tcp [scrubbed]->[scrubbed]: reset by [scrubbed], [scrubbed] after 1.5 s",
		scrubf("%s", "read tcp [2001:db8::1]:443->[fe80::2%eth0]:5000: reset by 192.0.2.7:1, 192.0.2.8 after 1.5 s"))
}

func TestShutdownClosesEveryConnection(t *testing.T) {
	for name, stop := range map[string]func(*process) error{
		"stdin":   func(p *process) error { return p.stdin.Close() },
		"SIGTERM": func(p *process) error { return p.cmd.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			p := startPair(t, self(t), transportName, "frugal:defense=tamaraw")
			announce(t, p.clientState)
			near, far := p.connect(t)
			_, err := near.Write(randomBytes(100_000))
			require.NoError(t, err)

			require.NoError(t, stop(p.client))
			require.NoError(t, p.client.wait())
			_, err = io.ReadAll(far)
			require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
			require.NoError(t, stop(p.bridge))
			require.NoError(t, p.bridge.wait())
		})
	}
}

func TestStdinIsIgnoredUnlessTorAsks(t *testing.T) {
	p := startPair(t, self(t), transportName, "frugal:defense=none")
	p.bridge.await(t, "does not hide", patience)
	p.client = launch(t, self(t), t.TempDir(), "CLIENT_TRANSPORTS=frugal", "EXIT_ON_STDIN_CLOSE=0")
	require.NoError(t, p.client.stdin.Close())
	p.socks = p.client.await(t, "socks5 ", patience)
	near, far := p.connect(t)
	exchange(t, near, far)
}
