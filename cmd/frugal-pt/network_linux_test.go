package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/proxy"
)

// bootstrapLimit allows for several of the authorities' votes, and for the slowest defence.
const bootstrapLimit = 3 * time.Minute

// mayRunTor reports whether this is the process in which the test may start tors, as [isolated] does.
func mayRunTor(t testing.TB) bool {
	for _, program := range []string{"tor", "tor-gencert"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not on the PATH; docs/transport.md says how to get it", program)
		}
	}
	if testing.Short() {
		t.Skip("a Tor network takes a minute to start")
	}
	return isolated(t)
}

// startBridged starts a network, and a bridge and a client for each spec. The empty spec gives neither end an option.
func startBridged(t testing.TB, specs []string, prepare ...func(state string)) (bridges, clients []*node) {
	network := startNetwork(t)
	for i, spec := range specs {
		bridges, clients = append(bridges, network.newNode(t, fmt.Sprint("bridge", i))), append(clients, network.newNode(t, fmt.Sprint("client", i)))
		for _, end := range []*node{bridges[i], clients[i]} {
			require.NoError(t, os.Mkdir(end.state(), 0o700))
			for _, do := range prepare {
				do(end.state())
			}
		}
		network.startBridge(t, bridges[i], spec)
	}
	for i, bridge := range bridges {
		bridge.await(t, "Bootstrapped 100%", bootstrapLimit)
		network.startClient(t, clients[i], bridge)
	}
	return bridges, clients
}

// browser returns an HTTP client that goes through a Tor client, once that is ready.
func (n *node) browser(t testing.TB) *http.Client {
	n.await(t, "Bootstrapped 100%", bootstrapLimit)
	socks, err := proxy.SOCKS5("tcp", n.address, nil, proxy.Direct)
	require.NoError(t, err)
	// A stream is refused very rarely, for a cause that is not known, so tor's account of it is logged. A retry cannot
	// hide a lost link to the bridge, since [node.links] counts those.
	dial := func(ctx context.Context, network, address string) (conn net.Conn, err error) {
		for range 3 {
			if conn, err = socks.(proxy.ContextDialer).DialContext(ctx, network, address); err == nil {
				break
			}
			lines := strings.Split(n.details(), "\n")
			t.Logf("%s: %v\n%s", n.name, err, strings.Join(lines[max(len(lines)-20, 0):], "\n"))
			time.Sleep(time.Second)
		}
		return conn, err
	}
	return &http.Client{Timeout: bootstrapLimit, Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
}

// links counts the connections that a client's tor has made to its bridge.
func (n *node) links() int { return strings.Count(n.details(), "Got good NETINFO cell") }

func (n *node) detailsFile() string { return filepath.Join(n.dir, "info.log") }

// details is a client's log at the level that says why a circuit closed.
func (n *node) details() string {
	content, _ := os.ReadFile(n.detailsFile())
	return string(content)
}

// network is a private Tor network. In its own namespace every port is free.
type network struct {
	dir         string
	lastPort    int
	authorities string
}

type node struct {
	*process
	name, dir string
	address   string // of the ORPort, or of a client's SOCKS port
}

func (n *node) state() string { return filepath.Join(n.dir, "pt_state") }

// empty is a torrc that keeps the system's own out.
func (n *network) empty() string { return filepath.Join(n.dir, "empty") }

func (n *network) newAddress() string {
	n.lastPort++
	return fmt.Sprint("127.0.0.1:", n.lastPort)
}

func (n *network) newNode(t testing.TB, name string) *node {
	dir := filepath.Join(n.dir, name)
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "keys"), 0o700))
	return &node{name: name, dir: dir, address: n.newAddress()}
}

const (
	relayOptions = `Nickname %s
ORPort %s
Address 127.0.0.1
AddressDisableIPv6 1
SocksPort 0
AssumeReachable 1
ServerDNSDetectHijacking 0
ServerDNSResolvConfFile /dev/null
`
	authorityOptions = `AuthoritativeDirectory 1
V3AuthoritativeDirectory 1
ExitRelay 0
V3AuthVotingInterval 10
V3AuthVoteDelay 2
V3AuthDistDelay 2
TestingV3AuthInitialVotingInterval 10
TestingV3AuthInitialVoteDelay 2
TestingV3AuthInitialDistDelay 2
TestingDirAuthVoteExit exit0,exit1
TestingDirAuthVoteGuard *
ContactInfo test
`
	exitOptions = `ExitRelay 1
ExitPolicyRejectPrivate 0
ExitPolicy accept *:*
`
)

var runningRelay = regexp.MustCompile(`(?m)^s .*Running`)

// startNetwork starts three authorities and two exits.
func startNetwork(t testing.TB) *network {
	n := &network{dir: t.TempDir(), lastPort: 5000}
	require.NoError(t, os.WriteFile(n.empty(), nil, 0o600))
	options, consensus := map[*node]string{}, ""
	for i := range 3 {
		authority, dirPort := n.newNode(t, fmt.Sprint("authority", i)), n.newAddress()
		keys := filepath.Join(authority.dir, "keys")
		runIn(t, keys, "tor-gencert", "--create-identity-key", "-m", "12", "-a", dirPort, "--passphrase-fd", "0")
		runIn(t, keys, "tor", "--list-fingerprint", "-f", n.empty(), "--defaults-torrc", n.empty(), "--DataDirectory", authority.dir, "--ORPort", authority.address)
		n.authorities += fmt.Sprintf("DirAuthority %s orport=%s v3ident=%s %s %s\n", authority.name, strings.TrimPrefix(authority.address, "127.0.0.1:"),
			find(t, filepath.Join(keys, "authority_certificate"), `fingerprint (\w+)`), dirPort, find(t, filepath.Join(authority.dir, "fingerprint"), ` (\w+)`))
		consensus = filepath.Join(authority.dir, "cached-consensus")
		options[authority] = authorityOptions + "DirPort " + dirPort + "\n"
	}
	for i := range 2 {
		options[n.newNode(t, fmt.Sprint("exit", i))] = exitOptions
	}
	for relay, own := range options {
		n.start(t, relay, fmt.Sprintf(relayOptions, relay.name, relay.address)+own)
	}
	// A tor that starts on an earlier consensus says that it is ready, and finds no exit.
	require.Eventually(t, func() bool {
		content, _ := os.ReadFile(consensus)
		return len(runningRelay.FindAll(content, -1)) == len(options)
	}, bootstrapLimit, 100*time.Millisecond, "the relays never all came into the consensus")
	return n
}

func (n *network) startBridge(t testing.TB, bridge *node, spec string) {
	options := fmt.Sprintf(relayOptions+`BridgeRelay 1
PublishServerDescriptor 0
ExtORPort auto
ServerTransportPlugin frugal exec %s
ServerTransportListenAddr frugal %s
`, bridge.name, bridge.address, self(t), n.newAddress())
	if spec != "" {
		options += "ServerTransportOptions frugal defense=" + spec + "\n"
	}
	n.start(t, bridge, options)
}

// startClient uses the Bridge line as the bridge wrote it.
func (n *network) startClient(t testing.TB, client, bridge *node) {
	line := find(t, filepath.Join(bridge.state(), bridgeLineFile), `(?m)^(Bridge .*)`)
	n.start(t, client, fmt.Sprintf("SocksPort %s\nLog info file %s\nUseBridges 1\nClientTransportPlugin frugal exec %s\n%s\n",
		client.address, client.detailsFile(), self(t), line))
}

func (n *network) start(t testing.TB, tor *node, options string) {
	torrc := filepath.Join(tor.dir, "torrc")
	common := "TestingTorNetwork 1\nUseDefaultFallbackDirs 0\nPathsNeededToBuildCircuits 0.25\nLog notice stdout\nDataDirectory " + tor.dir + "\n"
	require.NoError(t, os.WriteFile(torrc, []byte(common+n.authorities+options), 0o600))
	tor.process = spawn(t, exec.Command("tor", "-f", torrc, "--defaults-torrc", n.empty()))
}

func runIn(t testing.TB, dir, program string, args ...string) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader("passphrase\n")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// find returns the first group of the pattern in a file.
func find(t testing.TB, path, pattern string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	match := regexp.MustCompile(pattern).FindSubmatch(content)
	require.NotNil(t, match, "%s", content)
	return string(match[1])
}
