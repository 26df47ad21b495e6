package ptspec

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"

	"golang.org/x/net/proxy"
)

// Dialer makes outgoing connections as tor asks: from its source addresses, and through its proxy or not at all.
type Dialer struct {
	source4, source6 netip.Addr
	proxy            *upstream
}

type upstream struct {
	*url.URL
	address netip.AddrPort
}

// parseProxy's errors leave the URI out, since it may hold a password.
func parseProxy(uri string) (*upstream, error) {
	parsed, err := url.Parse(uri)
	if err != nil {
		return nil, errors.New("the proxy's URI is malformed")
	}
	address, err := netip.ParseAddrPort(parsed.Host)
	_, hasPassword := parsed.User.Password()
	switch {
	case parsed.Scheme != "socks5" && parsed.Scheme != "socks4a" && parsed.Scheme != "http":
		return nil, errors.New("the proxy's scheme must be socks5, socks4a or http")
	case err != nil:
		return nil, errors.New("the proxy needs an IP address and a port")
	case parsed.Scheme == "socks4a" && hasPassword:
		return nil, errors.New("a socks4a proxy takes no password")
	}
	return &upstream{parsed, address}, nil
}

// Dial connects to target.
func (d Dialer) Dial(ctx context.Context, target netip.AddrPort) (net.Conn, error) {
	if d.proxy == nil {
		return d.direct(ctx, target)
	}
	conn, err := d.direct(ctx, d.proxy.address)
	if err == nil {
		err = converse(ctx, conn, func(x *exchange) {
			switch d.proxy.Scheme {
			case "socks5":
				x.err = d.proxy.socks5(conn, target)
			case "socks4a":
				d.proxy.socks4a(x, target)
			default:
				d.proxy.connect(x, target)
			}
		})
	}
	if err != nil {
		return nil, fmt.Errorf("through the proxy: %w", err)
	}
	return conn, nil
}

func (d Dialer) direct(ctx context.Context, target netip.AddrPort) (net.Conn, error) {
	// Tor has keep-alives of its own, and an idle connection should send nothing else.
	dialer := net.Dialer{Timeout: exchangeTimeout, KeepAlive: -1}
	source := d.source6
	if target.Addr().Is4() {
		source = d.source4
	}
	if source.IsValid() && !target.Addr().IsLoopback() {
		dialer.LocalAddr = net.TCPAddrFromAddrPort(netip.AddrPortFrom(source, 0))
	}
	return dialer.DialContext(ctx, "tcp", target.String())
}

// dialled hands the SOCKS5 library a connection that is already open.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(string, string) (net.Conn, error) { return d.conn, nil }

func (u *upstream) socks5(conn net.Conn, target netip.AddrPort) error {
	dialer, err := proxy.FromURL(u.URL, dialled{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", target.String())
	}
	return err
}

func (u *upstream) socks4a(x *exchange, target netip.AddrPort) {
	const version, granted = 4, 90
	address, name := target.Addr().AsSlice(), ""
	if !target.Addr().Is4() {
		address, name = []byte{0, 0, 0, 1}, target.Addr().String()+"\x00"
	}
	x.write(binary.BigEndian.AppendUint16([]byte{version, commandConnect}, target.Port()), address, []byte(u.User.Username()+"\x00"+name))
	code := x.read(8)[1]
	x.require(code == granted, fmt.Errorf("it answered with code %d", code))
}

func (u *upstream) connect(x *exchange, target netip.AddrPort) {
	request := fmt.Appendf(nil, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n", target)
	if u.User != nil {
		password, _ := u.User.Password()
		request = fmt.Appendf(request, "Proxy-Authorization: Basic %s\r\n", base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	x.write(request, []byte("\r\n"))

	const longestAnswer = 64 << 10
	var answer []byte
	for x.err == nil && !bytes.HasSuffix(answer, []byte("\n\r\n")) && !bytes.HasSuffix(answer, []byte("\n\n")) {
		answer = append(answer, x.byte())
		x.require(len(answer) <= longestAnswer, errors.New("its answer does not end"))
	}
	response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(answer)), nil)
	if x.require(err == nil, err); err == nil {
		response.Body.Close()
		x.require(response.StatusCode/100 == 2, fmt.Errorf("it answered with status %d", response.StatusCode))
	}
}
