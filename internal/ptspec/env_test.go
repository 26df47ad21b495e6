package ptspec

import (
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// setup runs Setup with variables that lack their TOR_PT_. A later one replaces an earlier.
func setup(variables ...string) (env Env, said string, err error) {
	values := map[string]string{}
	for _, variable := range append([]string{"MANAGED_TRANSPORT_VER=2,1", "STATE_LOCATION=state"}, variables...) {
		name, value, _ := strings.Cut(variable, "=")
		values["TOR_PT_"+name] = value
	}
	var out strings.Builder
	env, err = NewTor(&out).Setup("frugal", func(name string) string { return values[name] })
	return env, out.String(), err
}

func TestABridgesEnvironment(t *testing.T) {
	env, said, err := setup("SERVER_TRANSPORTS=other,frugal", "SERVER_BINDADDR=other-127.0.0.1:1,frugal-[::1]:7000", "ORPORT=127.0.0.1:9001",
		`SERVER_TRANSPORT_OPTIONS=other:a=frugal\:b=1;frugal:defense=front\:n=1,wmin=2;frugal:c=\;\\`, "OUTBOUND_BIND_ADDRESS_V6=[::1]")
	require.NoError(t, err)
	assert.Equal(t, "VERSION 1\n", said)
	assert.Equal(t, Env{
		Wanted: true, StateDir: "state", Bind: netip.MustParseAddrPort("[::1]:7000"), Options: Args{"defense": "front:n=1,wmin=2", "c": `;\`},
		orPort: netip.MustParseAddrPort("127.0.0.1:9001"), Dialer: Dialer{source6: netip.IPv6Loopback()},
	}, env)
}

func TestABadEnvironmentIsReportedToTor(t *testing.T) {
	const client, bridge, port = "CLIENT_TRANSPORTS=frugal", "SERVER_TRANSPORTS=frugal", "ORPORT=127.0.0.1:1"
	for want, variables := range map[string][]string{
		"VERSION-ERROR no-version":                  {client, "MANAGED_TRANSPORT_VER=11"},
		"ENV-ERROR TOR_PT_STATE_LOCATION":           {client, "STATE_LOCATION="},
		"ENV-ERROR TOR_PT_SERVER_TRANSPORTS":        {},
		"ENV-ERROR TOR_PT_ORPORT":                   {bridge},
		"ENV-ERROR TOR_PT_AUTH_COOKIE_FILE":         {bridge, "EXTENDED_SERVER_PORT=127.0.0.1:1"},
		"ENV-ERROR TOR_PT_SERVER_BINDADDR":          {bridge, port, "SERVER_BINDADDR=frugal-7000"},
		"ENV-ERROR TOR_PT_OUTBOUND_BIND_ADDRESS_V4": {client, "OUTBOUND_BIND_ADDRESS_V4=here"},
		"is given twice":                            {bridge, port, "SERVER_TRANSPORT_OPTIONS=frugal:a=1;frugal:a=2"},
		"not of the form key=value":                 {bridge, port, "SERVER_TRANSPORT_OPTIONS=frugal:front"},
		"PROXY-ERROR the proxy's scheme":            {client, "PROXY=ftp://me:secret@127.0.0.1:1"},
		"PROXY-ERROR the proxy needs":               {client, "PROXY=http://me:secret@localhost:1"},
		"PROXY-ERROR a socks4a proxy":               {client, "PROXY=socks4a://me:secret@127.0.0.1:1"},
		"PROXY-ERROR the proxy's URI":               {client, "PROXY=http://me:secret%@127.0.0.1:1"},
	} {
		_, said, err := setup(variables...)
		require.Error(t, err, want)
		assert.Contains(t, said, want)
		assert.NotContains(t, said, "secret")
	}
}

func TestMessages(t *testing.T) {
	var out strings.Builder
	tor, address := NewTor(&out), &net.TCPAddr{IP: net.IPv6loopback, Port: 1}
	tor.Listening(Env{IsClient: true}, "frugal", address, nil)
	tor.Listening(Env{}, "frugal", address, Args{"key": "k", "defense": "front:n=1,wmin=2"})
	tor.Failed(Env{}, "frugal", errors.New("é\nSMETHODS DONE"))
	tor.Done(Env{IsClient: true})
	tor.Log(Notice, "a \"b\"\\\n")
	assert.Equal(t, `CMETHOD frugal socks5 [::1]:1
SMETHOD frugal [::1]:1 ARGS:defense=front:n\=1\,wmin\=2,key=k
SMETHOD-ERROR frugal \303\251\012SMETHODS DONE
CMETHODS DONE
LOG SEVERITY=notice MESSAGE="a \"b\"\\\012"
`, out.String())
}
