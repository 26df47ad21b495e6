package replay

import (
	"context"
	"errors"
	"io"
	"math"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/playback"
	"github.com/frugal-wf/frugal/transport"
)

// quiet is the silence that ends the recording of a load, once its real cells have passed. It is longer than the
// transport takes to notice an end.
const quiet = 4 * time.Second

// player plays one load. Its clock is the trace's own, as read at the client.
type player struct {
	trace dataset.Trace
	link  defenses.Link

	mu               sync.Mutex
	browser, network side
	started          time.Time // when the clock reads the first cell's time; zero during the handshake
	seen             dataset.Trace
	lastSeen         time.Time
	lag              float64
	loaded           chan struct{} // closed when every real cell has passed the observer
}

// side feeds one direction's cells to one end.
type side struct {
	playback.Source
	ahead   float64       // how long before its recorded time a cell is at this end
	changed chan struct{} // Next has become known
}

func seconds(s float64) time.Duration { return time.Duration(math.Ceil(s * 1e9)) }

// play returns what the observer saw, and the sum of the cells' lags.
func play(ctx context.Context, t dataset.Trace, bridge *transport.Bridge, link defenses.Link, cfg Config) (dataset.Trace, float64, error) {
	if t.Len() == 0 || ctx.Err() != nil {
		return t, 0, ctx.Err()
	}
	p := &player{
		trace: t, link: link, seen: dataset.Trace{Name: t.Name, Site: t.Site}, loaded: make(chan struct{}),
		browser: side{changed: make(chan struct{}, 1)}, network: side{ahead: link.Latency, changed: make(chan struct{}, 1)},
	}
	playback.Load(&p.browser.Source, &p.network.Source, t, link.Latency, link.Propagate)
	client, server, err := p.connect(ctx, bridge, cfg)
	if err != nil {
		return t, 0, err
	}
	if !cfg.Detect {
		client.Announce(t.Site)
	}
	p.mu.Lock()
	p.started = time.Now().Add(seconds(link.Latency))
	p.mu.Unlock()

	// The first to return ends the others, which is the watch unless something has failed.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var tasks sync.WaitGroup
	for conn, sides := range map[*transport.Conn][2]*side{client: {&p.browser, &p.network}, server: {&p.network, &p.browser}} {
		tasks.Go(func() { stop(p.feed(ctx, conn, sides[0], sides[1])) })
		tasks.Go(func() {
			_, err := io.Copy(io.Discard, conn)
			stop(err)
		})
	}
	stop(p.watch(ctx, client))
	client.Abort()
	server.Abort()
	tasks.Wait()
	if err := context.Cause(ctx); !errors.Is(err, errRecorded) {
		// The end that failed first knows why, and the other only that its link was cut.
		return t, 0, errors.Join(err, failure(client), failure(server))
	}
	return p.seen, p.lag, nil
}

func failure(conn *transport.Conn) error {
	if err := conn.Close(); !errors.Is(err, net.ErrClosed) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return nil
}

func (p *player) connect(ctx context.Context, bridge *transport.Bridge, cfg Config) (client, server *transport.Conn, err error) {
	near, far, err := cfg.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	latency := seconds(p.link.Latency)
	var accepting errgroup.Group
	accepting.Go(func() (err error) {
		server, err = bridge.Accept(ctx, delayed(far, latency))
		return err
	})
	client, err = transport.Client(ctx, delayed(near, latency), transport.ClientConfig{Bridge: bridge.Key.Public(), Defense: bridge.Defense, Observe: p.observe})
	if err = errors.Join(err, accepting.Wait()); err != nil {
		for _, conn := range []*transport.Conn{client, server} {
			if conn != nil {
				conn.Abort()
			}
		}
	}
	return client, server, err
}

// clock returns the time on the trace's clock.
func (p *player) clock() float64 { return p.trace.Times[0] + time.Since(p.started).Seconds() }

// feed writes each of a side's cells when its time comes, until ctx ends.
func (p *player) feed(ctx context.Context, conn *transport.Conn, own, other *side) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var zeros []byte
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-own.changed:
		case <-timer.C:
		}
		size := p.takeDue(own, other, timer) * transport.PayloadSize
		if size > len(zeros) {
			zeros = make([]byte, size)
		}
		if _, err := conn.Write(zeros[:size]); err != nil {
			return err
		}
	}
}

// takeDue counts off the cells whose time has come, and sets the timer for the next.
func (p *player) takeDue(own, other *side, timer *time.Timer) (cells int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.clock() + own.ahead
	for ; own.Next <= now; cells++ {
		p.lag += now - own.Next
		own.Queued++
		own.Schedule(&other.Source)
	}
	if !math.IsInf(own.Next, 1) {
		timer.Reset(seconds(own.Next - now))
	}
	return cells
}

// observe records a frame that passes the client.
func (p *player) observe(direction dataset.Direction, dummy bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, own, other := p.clock(), &p.browser, &p.network
	if direction == dataset.Incoming {
		own, other = other, own
	}
	if !dummy {
		cell := &own.Cells[own.Sent]
		// No cell is on time to the last bit, whatever the clock's resolution says.
		now = max(now, math.Nextafter(cell.Time, math.Inf(1)))
		cell.Late, dummy = now-cell.Time, p.trace.Dummy != nil && p.trace.Dummy[cell.Index]
		if own.Sent++; math.IsInf(other.Next, 1) && other.Queued < len(other.Cells) {
			other.Schedule(&own.Source)
			select {
			case other.changed <- struct{}{}:
			default:
			}
		}
		if own.Sent+other.Sent == p.trace.Len() {
			close(p.loaded)
		}
	}
	if last := p.seen.Len() - 1; last >= 0 {
		now = max(now, p.seen.Times[last])
	}
	p.lastSeen = time.Now()
	p.seen.Directions, p.seen.Times, p.seen.Dummy = append(p.seen.Directions, direction), append(p.seen.Times, now), append(p.seen.Dummy, dummy)
}

var errRecorded = errors.New("the load has been recorded")

// watch tells the client when the page has loaded, and returns errRecorded when the padding has stopped too.
func (p *player) watch(ctx context.Context, client *transport.Conn) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-p.loaded:
		client.EndLoad()
	}
	for {
		p.mu.Lock()
		left := quiet + 2*seconds(p.link.Latency) - time.Since(p.lastSeen)
		p.mu.Unlock()
		if left <= 0 {
			return errRecorded
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(left):
		}
	}
}
