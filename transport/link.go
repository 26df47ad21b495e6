package transport

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/flynn/noise"

	"github.com/frugal-wf/frugal/dataset"
)

var (
	errCut           = fmt.Errorf("the link was cut: %w", io.ErrUnexpectedEOF)
	errStalledLink   = fmt.Errorf("the link took nothing for %v", stallTimeout)
	errStalledReader = fmt.Errorf("nothing was read for %v", stallTimeout)
	errStalledClose  = fmt.Errorf("closing made no progress for %v", stallTimeout)
)

// apply gives the schedule an event, and acts on the outcome. The caller holds the lock.
func (c *Conn) apply(event func(*schedule)) {
	if c.stopped {
		return
	}
	c.schedule.advance(time.Now(), false)
	event(c.schedule)
	c.settle()
}

func (c *Conn) tick() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.stopped {
		c.schedule.advance(time.Now(), true)
		c.settle()
	}
}

func (c *Conn) settle() {
	s := c.schedule
	next := s.settle()
	if s.closing && c.giveUp.IsZero() {
		c.giveUp = s.now.Add(stallTimeout)
	}
	switch next = earlier(next, c.giveUp); {
	case s.err != nil:
		c.stop(s.err)
	case c.wroteBye && s.heardBye:
		c.stop(nil)
	case passed(c.giveUp):
		c.stop(errStalledClose)
	case next.IsZero():
		c.timer.Stop()
	default:
		c.timer.Reset(next.Sub(s.now))
	}
	if len(s.orders) > 0 {
		c.sendable.Signal()
	}
}

// stop ends the connection, for the first reason given. The caller holds the lock.
func (c *Conn) stop(err error) {
	if c.stopped {
		return
	}
	c.stopped, c.err = true, err
	c.timer.Stop()
	c.memory.queued.Add(-int64(c.outbox.length))
	c.memory.connections.Add(-1)
	c.outbox = byteQueue{}
	c.wakeAll()
	go func() {
		c.link.Close()
		c.loops.Wait()
		close(c.done)
	}()
}

// run runs one of the two loops, whose failure ends the connection.
func (c *Conn) run(loop func(*noise.CipherState) error, cipher *noise.CipherState) {
	if err := loop(cipher); err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stop(err)
	}
}

type batch struct {
	frames [writeFrames * FrameSize]byte
	dummy  [writeFrames]bool
}

// batches lets an idle connection hold no buffer for sending.
var batches = sync.Pool{New: func() any { return new(batch) }}

// send writes the frames that the schedule orders, up to the last.
func (c *Conn) send(cipher *noise.CipherState) error {
	for {
		b, count, last := c.nextBatch()
		if b == nil {
			return nil
		}
		err := c.writeBatch(cipher, b, count)
		batches.Put(b)
		if err != nil {
			return err
		}
		if last {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.apply(func(*schedule) { c.wroteBye = true })
			return nil
		}
	}
}

// nextBatch waits for orders, and makes frames of them. It returns nil once the connection has stopped.
func (c *Conn) nextBatch() (b *batch, count int, last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.schedule
	for len(s.orders) == 0 && !c.stopped {
		c.sendable.Wait()
	}
	if c.stopped {
		return nil, 0, false
	}
	b, taken := batches.Get().(*batch), 0
	for ; count < writeFrames && len(s.orders) > 0; count++ {
		h := s.next()
		taken += c.outbox.pop(h.put(b.frames[count*FrameSize:]))
		b.dummy[count], last = !h.real(), h.flags.has(flagBye)
	}
	c.memory.queued.Add(-int64(taken))
	if taken > 0 && s.closing {
		c.giveUp = time.Now().Add(stallTimeout)
	}
	c.writable.Signal()
	return b, count, last
}

func (c *Conn) writeBatch(cipher *noise.CipherState, b *batch, count int) error {
	frames := b.frames[:count*FrameSize]
	for frame := range slices.Chunk(frames, FrameSize) {
		if err := seal(cipher, frame); err != nil {
			return err
		}
	}
	if c.observe != nil {
		for _, dummy := range b.dummy[:count] {
			c.observe(dataset.Outgoing, dummy)
		}
	}
	_ = c.link.SetWriteDeadline(time.Now().Add(stallTimeout)) // a link without deadlines may stall for longer
	_, err := c.link.Write(frames)
	return linkError(err)
}

// receive reads frames, up to the last.
func (c *Conn) receive(cipher *noise.CipherState) error {
	buffer, filled := make([]byte, 7*FrameSize), 0
	var headers []header
	for {
		n, err := io.ReadAtLeast(c.link, buffer[filled:], FrameSize-filled)
		if err != nil {
			return linkError(err)
		}
		filled += n
		whole := buffer[:filled-filled%FrameSize]
		headers = headers[:0]
		for frame := range slices.Chunk(whole, FrameSize) {
			h, err := unseal(cipher, frame)
			if err != nil {
				return err
			}
			if headers = append(headers, h); c.observe != nil {
				c.observe(dataset.Incoming, !h.real())
			}
		}
		if !c.deliver(headers, whole) {
			return nil
		}
		rest := buffer[len(whole):filled]
		if filled == len(buffer) && filled < readFrames*FrameSize {
			buffer = make([]byte, 2*filled) // only a fast direction needs a large buffer
		}
		filled = copy(buffer, rest)
	}
}

// deliver hands frames to the schedule and to the reader, waits until the reader has room, and reports whether to go on.
func (c *Conn) deliver(headers []header, frames []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.apply(func(s *schedule) {
		for i, h := range headers {
			if s.receive(h); s.err == nil && !c.closed {
				c.inbox.push(h.data(frames[i*FrameSize:]))
			}
		}
	})
	if c.inbox.length > 0 || c.schedule.peerEOF {
		c.readable.Broadcast()
	}
	c.writable.Signal() // a load may have started, or the other end closed
	for c.inbox.length > maxBacklog && !c.stopped {
		unread, deadline := c.inbox.length, time.Now().Add(stallTimeout)
		for c.inbox.length == unread && !c.stopped {
			if wait(&c.receivable, deadline); passed(deadline) {
				c.stop(errStalledReader)
			}
		}
	}
	return !c.stopped && !c.schedule.heardBye
}

// linkError keeps the link's errors from passing for the end of the stream, or for one of the user's deadlines.
func linkError(err error) error {
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errCut
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errStalledLink
	}
	return err
}
