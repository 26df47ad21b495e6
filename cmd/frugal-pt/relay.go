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
		if _, err := io.Copy(conn, tor); err == nil {
			_ = conn.CloseWrite() // Close reports the same
			incoming.arm()
		} else if !errors.Is(err, transport.ErrPeerClosed) && !isDone(conn) {
			conn.Close()
		}
	})
	copies.Go(func() {
		if _, err := io.Copy(tor, incoming); err != nil {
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
