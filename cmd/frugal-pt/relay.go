package main

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frugal-wf/frugal/transport"
)

const (
	// lastWrite is how long tor has to take what arrived before a link was closed.
	lastWrite = time.Minute
	// halfOpenLimit is how long the other end may be silent once tor has closed, since nothing else would notice it gone.
	halfOpenLimit = 10 * time.Minute
)

// relay copies between tor and a defended connection until both directions have ended, and closes both.
// It returns what ended the defended connection, if that was a failure.
func relay(ctx context.Context, tor net.Conn, conn *transport.Conn) error {
	defer tor.Close()
	defer context.AfterFunc(ctx, func() {
		tor.Close()
		conn.Abort()
	})()
	var copies sync.WaitGroup
	incoming := &halfOpenReader{conn: conn}
	copies.Go(func() {
		if err := pump(conn, tor); err == nil {
			_ = conn.CloseWrite() // Close reports the same
			incoming.arm()
		} else if !errors.Is(err, transport.ErrPeerClosed) && !isDone(conn) {
			conn.Close()
		}
	})
	copies.Go(func() {
		if err := pump(tor, incoming); err != nil {
			tor.Close()
		} else if half, ok := tor.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite() // fails only if tor has gone
		}
	})
	go func() {
		<-conn.Done()
		_ = errors.Join(tor.SetReadDeadline(time.Now()), tor.SetWriteDeadline(time.Now().Add(lastWrite))) // likewise
	}()
	copies.Wait()
	if err := conn.Close(); ctx.Err() == nil {
		return err
	}
	return nil
}

// Buffers hold whole cells, so that a long stream fills every frame.
const (
	smallBuffer = 4 * transport.PayloadSize
	largeBuffer = 60 * transport.PayloadSize
)

var largeBuffers = sync.Pool{New: func() any { return new([largeBuffer]byte) }}

// pump is io.Copy, except that it holds a large buffer only while the stream is fast. Most streams are not.
func pump(to io.Writer, from io.Reader) error {
	move := func(buffer []byte) (fast bool, err error) {
		n, err := from.Read(buffer)
		if n > 0 {
			if _, err := to.Write(buffer[:n]); err != nil {
				return false, err
			}
		}
		return n >= smallBuffer && err == nil, err
	}
	for small := make([]byte, smallBuffer); ; {
		fast, err := move(small)
		if fast {
			large := largeBuffers.Get().(*[largeBuffer]byte)
			for fast {
				fast, err = move(large[:])
			}
			largeBuffers.Put(large)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func isDone(conn *transport.Conn) bool {
	select {
	case <-conn.Done():
		return true
	default:
		return false
	}
}

// halfOpenReader reads with a time limit once it is armed.
type halfOpenReader struct {
	conn  *transport.Conn
	armed atomic.Bool
}

func (r *halfOpenReader) arm() {
	r.armed.Store(true)
	_ = r.conn.SetReadDeadline(time.Now().Add(halfOpenLimit)) // never fails
}

func (r *halfOpenReader) Read(data []byte) (int, error) {
	if r.armed.Load() {
		r.arm()
	}
	return r.conn.Read(data)
}
