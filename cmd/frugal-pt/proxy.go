package main

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"

	"golang.org/x/net/proxy"
)

// upstream is the proxy through which tor wants its bridges reached.
type upstream struct {
	*url.URL
	address netip.AddrPort
}

// newUpstream's errors leave the URI out, since it may hold a password.
func newUpstream(uri *url.URL) (*upstream, error) {
	address, err := netip.ParseAddrPort(uri.Host)
	_, hasPassword := uri.User.Password()
	switch {
	case uri.Scheme != "socks5" && uri.Scheme != "socks4a" && uri.Scheme != "http":
		return nil, errors.New("the proxy's scheme must be socks5, socks4a or http")
	case err != nil:
		return nil, errors.New("the proxy needs an IP address and a port")
	case uri.Scheme == "socks4a" && hasPassword:
		return nil, errors.New("a socks4a proxy takes no password")
	}
	return &upstream{uri, address}, nil
}

// tunnel asks the proxy on conn for a connection to target, and closes conn if it fails.
func (u *upstream) tunnel(ctx context.Context, conn net.Conn, target netip.AddrPort) (err error) {
	keepOpen := context.AfterFunc(ctx, func() { conn.Close() })
	switch u.Scheme {
	case "socks5":
		err = u.socks5(conn, target)
	case "socks4a":
		err = u.socks4a(conn, target)
	default:
		err = u.connect(conn, target)
	}
	if !keepOpen() {
		return ctx.Err()
	}
	if err != nil {
		conn.Close()
	}
	return err
}

// dialled hands the SOCKS5 library a connection that is already open.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(string, string) (net.Conn, error) { return d.conn, nil }

func (u *upstream) socks5(conn net.Conn, target netip.AddrPort) error {
	through, err := proxy.FromURL(u.URL, dialled{conn})
	if err == nil {
		_, err = through.Dial("tcp", target.String())
	}
	return err
}

func (u *upstream) socks4a(conn net.Conn, target netip.AddrPort) error {
	const version, commandConnect, granted = 4, 1, 90
	address, name := target.Addr().AsSlice(), ""
	if !target.Addr().Is4() {
		address, name = []byte{0, 0, 0, 1}, target.Addr().String()+"\x00"
	}
	head := binary.BigEndian.AppendUint16([]byte{version, commandConnect}, target.Port())
	if _, err := conn.Write(slices.Concat(head, address, []byte(u.User.Username()+"\x00"+name))); err != nil {
		return err
	}
	var answer [8]byte
	if _, err := io.ReadFull(conn, answer[:]); err != nil {
		return err
	}
	if answer[1] != granted {
		return fmt.Errorf("it answered with code %d", answer[1])
	}
	return nil
}

func (u *upstream) connect(conn net.Conn, target netip.AddrPort) error {
	credentials := ""
	if u.User != nil {
		password, _ := u.User.Password()
		credentials = "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)) + "\r\n"
	}
	if _, err := fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n%s\r\n", target, credentials); err != nil {
		return err
	}
	// The buffer can take nothing of the bridge's, which never speaks first.
	const longestAnswer = 64 << 10
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, longestAnswer)), nil) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	return err
}
