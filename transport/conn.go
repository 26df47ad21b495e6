package transport

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/frugal-wf/frugal/dataset"
)

// ErrPeerClosed is the error of a write after the other end has closed.
var ErrPeerClosed = errors.New("the other end has closed the connection")

// Conn is a defended [net.Conn]. A read returns [io.EOF] only if the other end said that its stream was complete.
//
// Data goes from Write to the outbox, where it waits for the schedule to order a frame, and then through send to the
// link. It comes back through receive to the inbox, and to Read.
type Conn struct {
	link    net.Conn
	observe func(dataset.Direction, bool)
	loops   sync.WaitGroup
	done    chan struct{}
	writing sync.Mutex // keeps a Write in one piece

	mu sync.Mutex
	// Read, Write, send and receive each wait on their own condition.
	readable, writable, sendable, receivable sync.Cond

	schedule      *schedule
	timer         *time.Timer
	outbox, inbox byteQueue
	memory        *memory

	readDeadline, writeDeadline time.Time
	writeClosed, closed         bool      // by the user
	giveUp                      time.Time // when a closing connection stops waiting
	wroteBye, stopped           bool
	err                         error // why it stopped; nil after an orderly close
}

func newConn(link net.Conn, keys ciphers, s *schedule, shared *memory, observe func(dataset.Direction, bool)) *Conn {
	c := &Conn{link: link, observe: observe, done: make(chan struct{}), schedule: s, memory: shared}
	shared.connections.Add(1)
	c.readable.L, c.writable.L, c.sendable.L, c.receivable.L = &c.mu, &c.mu, &c.mu, &c.mu
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timer = time.AfterFunc(stallTimeout, c.tick)
	c.timer.Stop()
	c.loops.Go(func() { c.run(c.send, keys.send) })
	c.loops.Go(func() { c.run(c.receive, keys.receive) })
	return c
}

// Read implements [net.Conn].
func (c *Conn) Read(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		switch {
		case c.closed:
			return 0, net.ErrClosed
		case passed(c.readDeadline):
			return 0, os.ErrDeadlineExceeded
		case c.inbox.length > 0 || len(data) == 0:
			c.receivable.Signal()
			return c.inbox.pop(data), nil
		case c.schedule.peerEOF:
			return 0, io.EOF
		case c.stopped:
			return 0, c.err
		}
		wait(&c.readable, c.readDeadline)
	}
}

// Write queues data for the defence to send, and waits while the queue is full.
func (c *Conn) Write(data []byte) (written int, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		if err := c.writeError(); err != nil || written == len(data) {
			return written, err
		}
		part := data[written:][:min(len(data)-written, c.room())]
		if len(part) == 0 {
			wait(&c.writable, c.writeDeadline)
			continue
		}
		c.outbox.push(part)
		c.memory.queued.Add(int64(len(part)))
		c.apply(func(s *schedule) { s.write(len(part)) })
		written += len(part)
	}
}

func (c *Conn) writeError() error {
	switch {
	case c.writeClosed:
		return net.ErrClosed
	case c.schedule.peerClosing:
		return ErrPeerClosed
	case c.stopped:
		return c.err
	case passed(c.writeDeadline):
		return os.ErrDeadlineExceeded
	}
	return nil
}

// room returns how many bytes may be queued now, in whole cells.
func (c *Conn) room() int {
	if len(c.schedule.orders) >= pauseOrders {
		return 0
	}
	limit := c.memory.queueLimit()
	if !c.schedule.running {
		limit = min(limit, maxBacklog) // no machine needs to see more
	}
	return max(min(limit-c.outbox.length, maxBacklog-c.schedule.ordered), 0) / PayloadSize * PayloadSize
}

// Announce tells a client that a page load begins with the next cell, and lasts until [Conn.EndLoad], the next
// announcement or a long pause. site may be empty. Only a defence that asks for it gets it, and it is never sent.
// At a bridge it does nothing.
func (c *Conn) Announce(site string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.schedule.isClient && !c.schedule.closing {
		c.apply(func(s *schedule) { s.announce(site) })
	}
}

// EndLoad says that the announced page has loaded. Any later traffic is defended as a load that was not announced.
// At a bridge it does nothing.
func (c *Conn) EndLoad() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.schedule.isClient {
		c.apply((*schedule).finish)
	}
}

// CloseWrite ends this end's stream. The other end reads [io.EOF] after all that was written, and can still write.
func (c *Conn) CloseWrite() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.writeClosed {
		c.writeClosed = true
		c.apply(func(s *schedule) { s.endStream(flagEOF) })
		c.writable.Broadcast()
	}
	return c.err
}

// Close waits until the defence has sent what was written and finished its padding, and then closes the link.
// It gives up after a minute in which no data leaves. It returns an error unless the connection ended in good order.
func (c *Conn) Close() error {
	c.mu.Lock()
	c.closeLocally()
	c.apply(func(s *schedule) { s.endStream(flagEOF | flagClosing) })
	c.mu.Unlock()
	<-c.done
	return c.err
}

// Abort closes the link at once, and drops whatever is queued. It also ends a Close that is waiting.
func (c *Conn) Abort() {
	c.mu.Lock()
	c.closeLocally()
	c.stop(net.ErrClosed)
	c.mu.Unlock()
	<-c.done
}

// Done is closed once the link is closed, and the connection's goroutines have ended. Data may be left to read.
func (c *Conn) Done() <-chan struct{} { return c.done }

func (c *Conn) closeLocally() {
	c.closed, c.writeClosed, c.inbox = true, true, byteQueue{}
	c.wakeAll()
}

// LocalAddr returns the link's.
func (c *Conn) LocalAddr() net.Addr { return c.link.LocalAddr() }

// RemoteAddr returns the link's.
func (c *Conn) RemoteAddr() net.Addr { return c.link.RemoteAddr() }

// SetDeadline implements [net.Conn]. Deadlines bind Read and Write, and never the defence.
func (c *Conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// SetReadDeadline implements [net.Conn].
func (c *Conn) SetReadDeadline(t time.Time) error { return c.setDeadline(&c.readDeadline, t) }

// SetWriteDeadline implements [net.Conn].
func (c *Conn) SetWriteDeadline(t time.Time) error { return c.setDeadline(&c.writeDeadline, t) }

func (c *Conn) setDeadline(deadline *time.Time, t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	*deadline = t
	c.wakeAll()
	return nil
}

func (c *Conn) wakeAll() {
	for _, condition := range []*sync.Cond{&c.readable, &c.writable, &c.sendable, &c.receivable} {
		condition.Broadcast()
	}
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && !deadline.After(time.Now()) }

// wait is condition.Wait, which also returns at the deadline, if there is one.
func wait(condition *sync.Cond, deadline time.Time) {
	if !deadline.IsZero() {
		defer time.AfterFunc(time.Until(deadline), func() {
			condition.L.Lock()
			defer condition.L.Unlock()
			condition.Broadcast()
		}).Stop()
	}
	condition.Wait()
}
