package ptspec

import (
	"context"
	"io"
	"net"
	"slices"
	"time"
)

// exchangeTimeout bounds each connection's set-up.
const exchangeTimeout = 30 * time.Second

// exchange is the set-up of a connection. After its first error it does nothing, and reads zeros.
// It reads no byte more than it is asked for, since the stream follows.
type exchange struct {
	conn io.ReadWriter
	err  error
}

func (x *exchange) write(parts ...[]byte) {
	if x.err == nil {
		_, x.err = x.conn.Write(slices.Concat(parts...))
	}
}

func (x *exchange) read(n int) []byte {
	data := make([]byte, n)
	if x.err == nil {
		_, x.err = io.ReadFull(x.conn, data)
	}
	return data
}

func (x *exchange) byte() byte { return x.read(1)[0] }

// counted reads a length of one byte, and then that many.
func (x *exchange) counted() []byte { return x.read(int(x.byte())) }

func (x *exchange) require(ok bool, otherwise error) {
	if x.err == nil && !ok {
		x.err = otherwise
	}
}

// converse runs talk within the time limit, and closes conn if it fails.
func converse(ctx context.Context, conn net.Conn, talk func(*exchange)) error {
	ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	keepOpen := context.AfterFunc(ctx, func() { conn.Close() })
	x := &exchange{conn: conn}
	if talk(x); !keepOpen() {
		return ctx.Err()
	}
	if x.err != nil {
		conn.Close()
	}
	return x.err
}
