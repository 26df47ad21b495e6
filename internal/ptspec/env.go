package ptspec

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
)

// VersionVariable is set for every transport that tor launches.
const VersionVariable = "TOR_PT_MANAGED_TRANSPORT_VER"

// Env is what tor asks of one transport.
type Env struct {
	IsClient bool
	// Wanted says whether tor named the transport.
	Wanted           bool
	StateDir         string
	ExitOnStdinClose bool
	// Dialer reaches bridges from a client, and tor from a bridge.
	Dialer Dialer

	// Bind is where a bridge listens. Without an address from tor it is the zero value.
	Bind    netip.AddrPort
	Options Args

	orPort, extendedPort netip.AddrPort
	cookieFile           string
}

// Setup reads the environment for the named transport. It answers tor with the version, and with any error.
func (t *Tor) Setup(name string, getenv func(string) string) (Env, error) {
	if !slices.Contains(strings.Split(getenv(VersionVariable), ","), "1") {
		t.say("VERSION-ERROR", "no-version")
		return Env{}, errors.New("tor does not offer version 1 of the transport protocol")
	}
	t.say("VERSION", "1")
	v := &variables{getenv: getenv}
	env := v.read(name)
	if v.err != nil {
		t.say("ENV-ERROR", v.err.Error())
		return Env{}, v.err
	}
	if uri := v.text("PROXY"); uri != "" && env.IsClient {
		var err error
		if env.Dialer.proxy, err = parseProxy(uri); err != nil {
			t.say("PROXY-ERROR", err.Error())
			return Env{}, err
		}
		t.say("PROXY", "DONE")
	}
	return env, nil
}

// variables reads the environment, and keeps the first error.
type variables struct {
	getenv func(string) string
	err    error
}

func (v *variables) text(name string) string { return v.getenv("TOR_PT_" + name) }

func (v *variables) check(name string, err error) {
	if v.err == nil && err != nil {
		v.err = fmt.Errorf("TOR_PT_%s: %w", name, err)
	}
}

func (v *variables) required(name string) string {
	if v.text(name) == "" {
		v.check(name, errors.New("it is not set"))
	}
	return v.text(name)
}

// optional parses the text of a variable, if there is any.
func optional[T any](v *variables, name, text string, parse func(string) (T, error)) (value T) {
	if text != "" {
		var err error
		value, err = parse(text)
		v.check(name, err)
	}
	return value
}

func (v *variables) source(name string) netip.Addr {
	return optional(v, name, strings.Trim(v.text(name), "[]"), netip.ParseAddr)
}

func (v *variables) port(name string) netip.AddrPort {
	return optional(v, name, v.text(name), netip.ParseAddrPort)
}

func (v *variables) read(name string) Env {
	clients := v.text("CLIENT_TRANSPORTS")
	names := strings.Split(cmp.Or(clients, v.text("SERVER_TRANSPORTS")), ",")
	env := Env{
		IsClient:         clients != "",
		Wanted:           slices.Contains(names, name) || slices.Contains(names, "*"),
		StateDir:         v.required("STATE_LOCATION"),
		ExitOnStdinClose: v.text("EXIT_ON_STDIN_CLOSE") == "1",
		Dialer:           Dialer{source4: v.source("OUTBOUND_BIND_ADDRESS_V4"), source6: v.source("OUTBOUND_BIND_ADDRESS_V6")},
	}
	if env.IsClient {
		return env
	}
	v.required("SERVER_TRANSPORTS")
	for entry := range strings.SplitSeq(v.text("SERVER_BINDADDR"), ",") {
		if address, ours := strings.CutPrefix(entry, name+"-"); ours {
			env.Bind = optional(v, "SERVER_BINDADDR", address, netip.ParseAddrPort)
		}
	}
	var err error
	env.Options, err = parseServerOptions(v.text("SERVER_TRANSPORT_OPTIONS"), name)
	v.check("SERVER_TRANSPORT_OPTIONS", err)
	if env.orPort, env.extendedPort = v.port("ORPORT"), v.port("EXTENDED_SERVER_PORT"); env.extendedPort.IsValid() {
		// The program may change its directory.
		env.cookieFile = optional(v, "AUTH_COOKIE_FILE", v.required("AUTH_COOKIE_FILE"), filepath.Abs)
	} else {
		v.required("ORPORT")
	}
	return env
}
