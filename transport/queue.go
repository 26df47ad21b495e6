package transport

import (
	"sync"
	"sync/atomic"
)

// memory is what the connections of one bridge share.
type memory struct{ connections, queued atomic.Int64 }

// queueLimit returns how long one connection's queue may grow now. Since that is at most what is free, busy
// connections end up with equal shares.
func (m *memory) queueLimit() int {
	return int(min(max(sharedQueue-m.queued.Load(), fairQueue/m.connections.Load(), minQueue), maxQueue))
}

type chunk struct {
	next  *chunk
	bytes [4<<10 - 16]byte // with next and the allocator's header, exactly one of its sizes
}

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// byteQueue is a queue whose memory follows its length, down to nothing. A bytes.Buffer would keep its peak.
type byteQueue struct {
	head, tail *chunk
	from, to   int // in head and in tail
	length     int
}

func (q *byteQueue) push(data []byte) {
	q.length += len(data)
	for len(data) > 0 {
		switch {
		case q.head == nil:
			q.head = chunks.Get().(*chunk)
			q.tail, q.to = q.head, 0
		case q.to == len(q.tail.bytes):
			q.tail.next = chunks.Get().(*chunk)
			q.tail, q.to = q.tail.next, 0
		}
		n := copy(q.tail.bytes[q.to:], data)
		q.to, data = q.to+n, data[n:]
	}
}

// pop moves as much as it can into data.
func (q *byteQueue) pop(data []byte) int {
	data = data[:min(len(data), q.length)]
	for rest := data; len(rest) > 0; {
		n := copy(rest, q.head.bytes[q.from:])
		rest, q.from, q.length = rest[n:], q.from+n, q.length-n
		if spent := q.head; q.from == len(spent.bytes) || q.length == 0 {
			if q.head, q.from, spent.next = spent.next, 0, nil; q.head == nil {
				q.tail = nil
			}
			chunks.Put(spent)
		}
	}
	return len(data)
}
