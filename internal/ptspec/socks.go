package ptspec

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"
)

// From RFC 1928 and RFC 1929.
const (
	socksVersion, passwordVersion       = 5, 1
	authNone, authPassword, authRefused = 0, 2, 0xff
	commandConnect                      = 1
	addressV4, addressName, addressV6   = 1, 3, 4

	replyGranted, replyFailed, replyRefused = 0, 1, 5
)

// Request is tor's request for a connection to a bridge.
type Request struct {
	Bridge netip.AddrPort
	Args   Args
}

// ReadRequest answers tor's SOCKS5 greeting, and returns its request, to which [Reply] is the answer.
// If it fails it closes conn.
func ReadRequest(ctx context.Context, conn net.Conn) (request Request, err error) {
	err = converse(ctx, conn, func(x *exchange) { request = readRequest(x) })
	return request, err
}

func readRequest(x *exchange) Request {
	errVersion := errors.New("the request is not SOCKS5")
	x.require(x.byte() == socksVersion, errVersion)
	var arguments []byte
	switch methods := x.counted(); {
	case slices.Contains(methods, authPassword):
		x.write([]byte{socksVersion, authPassword})
		x.require(x.byte() == passwordVersion, errVersion)
		// Arguments overflow from the name into the password, which is otherwise one NUL.
		arguments = x.counted()
		if password := x.counted(); string(password) != "\x00" {
			arguments = append(arguments, password...)
		}
		x.write([]byte{passwordVersion, 0})
	case slices.Contains(methods, authNone):
		x.write([]byte{socksVersion, authNone})
	default:
		x.write([]byte{socksVersion, authRefused})
		x.require(false, errors.New("the request offers no known SOCKS5 method"))
	}

	head := x.read(4)
	x.require(head[0] == socksVersion, errVersion)
	var address netip.Addr
	switch head[3] {
	case addressV4:
		address, _ = netip.AddrFromSlice(x.read(net.IPv4len))
	case addressV6:
		address, _ = netip.AddrFromSlice(x.read(net.IPv6len))
	case addressName:
		address, _ = netip.ParseAddr(string(x.counted()))
	}
	port := binary.BigEndian.Uint16(x.read(2))
	args, err := parseClientArgs(string(arguments))
	// Looking a name up would go around any proxy, and tell the resolver of the bridge.
	if head[1] != commandConnect || !address.IsValid() {
		err = errors.New("only a connection to an IP address can be asked for")
	}
	if err != nil {
		x.write(reply(err))
		x.require(false, err)
	}
	return Request{netip.AddrPortFrom(address.Unmap(), port), args}
}

// Reply grants a request, or refuses it if there is a failure.
func Reply(conn net.Conn, failure error) error {
	_, err := conn.Write(reply(failure))
	return err
}

func reply(failure error) []byte {
	var code byte = replyFailed
	switch {
	case failure == nil:
		code = replyGranted
	case errors.Is(failure, syscall.ECONNREFUSED):
		code = replyRefused
	}
	return []byte{socksVersion, code, 0, addressV4, 0, 0, 0, 0, 0, 0}
}
