package replay

import (
	"context"
	"net"
	"slices"
	"sync"
	"time"
)

// loopback returns the two ends of a new TCP connection.
func loopback(ctx context.Context) (client, bridge net.Conn, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	if client, err = new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String()); err != nil {
		return nil, nil, err
	}
	if bridge, err = listener.Accept(); err != nil {
		client.Close()
		return nil, nil, err
	}
	return client, bridge, nil
}

// writesInFlight is far more than a load sends within the longest latency.
const writesInFlight = 1 << 12

// delayedConn passes each write on after a fixed time.
type delayedConn struct {
	net.Conn
	latency  time.Duration
	inFlight chan packet
	closed   chan struct{}
	close    func()
}

type packet struct {
	data []byte
	due  time.Time
}

func delayed(conn net.Conn, latency time.Duration) net.Conn {
	if latency == 0 {
		return conn
	}
	closed := make(chan struct{})
	d := &delayedConn{conn, latency, make(chan packet, writesInFlight), closed, sync.OnceFunc(func() { close(closed) })}
	go d.carry()
	return d
}

func (d *delayedConn) carry() {
	defer d.Close()
	for {
		var p packet
		select {
		case <-d.closed:
			return
		case p = <-d.inFlight:
		}
		select {
		case <-d.closed:
			return
		case <-time.After(time.Until(p.due)):
		}
		if _, err := d.Conn.Write(p.data); err != nil {
			return
		}
	}
}

func (d *delayedConn) Write(data []byte) (int, error) {
	select {
	case <-d.closed:
		return 0, net.ErrClosed
	case d.inFlight <- packet{slices.Clone(data), time.Now().Add(d.latency)}:
		return len(data), nil
	}
}

func (d *delayedConn) Close() error {
	d.close()
	return d.Conn.Close()
}
