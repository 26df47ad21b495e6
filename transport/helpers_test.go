package transport

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/online"
)

// Most tests run in a synctest bubble, which fails if a goroutine outlives it.

func catalogue() defenses.Catalogue {
	c := defenses.Builtin()
	online.AddTo(&c)
	return c
}

func open(t testing.TB, spec string) Defense {
	t.Helper()
	d, err := Open(catalogue(), spec)
	require.NoError(t, err)
	return d
}

// custom makes a defence of two machines without state.
func custom(traits defenses.Traits, client, bridge defenses.MachineFunc) Defense {
	return Defense{defenses.NewLive("custom", traits,
		func(string, *rand.Rand) defenses.Machine { return client },
		func(*rand.Rand) defenses.Machine { return bridge }), "custom"}
}

var forward defenses.MachineFunc = defenses.Forward{}.Step

func newBridge(t testing.TB, d Defense) *Bridge {
	t.Helper()
	key, err := NewKey()
	require.NoError(t, err)
	return &Bridge{Key: key, Defense: d}
}

// tap is one end of a link, as somebody on the path has it.
type tap struct {
	net.Conn
	mu     sync.Mutex
	sent   []byte
	times  []time.Time         // of each frame
	tamper func([]byte) []byte // replaces the next write
	lag    time.Duration       // before each write
}

func (p *tap) Write(data []byte) (int, error) {
	p.mu.Lock()
	p.sent, p.times = append(p.sent, data...), append(p.times, slices.Repeat([]time.Time{time.Now()}, len(data)/FrameSize)...)
	passed := data
	if p.tamper != nil {
		passed, p.tamper = p.tamper(slices.Clone(data)), nil
	}
	lag := p.lag
	p.mu.Unlock()
	time.Sleep(lag)
	_, err := p.Conn.Write(passed)
	return len(data), err
}

func (p *tap) onNextWrite(tamper func([]byte) []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tamper = tamper
}

func (p *tap) delay(lag time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lag = lag
}

// take returns when each frame was sent since the last call.
func (p *tap) take() []time.Time {
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	times := p.times
	p.times = nil
	return times
}

type pair struct {
	client, bridge *Conn
	up, down       *tap
}

// shake runs a handshake, which may fail.
func shake(t *testing.T, b *Bridge, cfg ClientConfig) (p pair, clientErr, bridgeErr error) {
	near, far := net.Pipe()
	p.up, p.down = &tap{Conn: near}, &tap{Conn: far}
	var accepting sync.WaitGroup
	accepting.Go(func() { p.bridge, bridgeErr = b.Accept(t.Context(), p.down) })
	p.client, clientErr = Client(t.Context(), p.up, cfg)
	accepting.Wait()
	return p, clientErr, bridgeErr
}

// connect returns a connection whose taps have forgotten the times of the handshake.
func connect(t *testing.T, b *Bridge) pair {
	t.Helper()
	p, clientErr, bridgeErr := shake(t, b, ClientConfig{Bridge: b.Key.Public(), Defense: b.Defense})
	require.NoError(t, clientErr)
	require.NoError(t, bridgeErr)
	t.Cleanup(func() {
		p.client.Abort()
		p.bridge.Abort()
	})
	p.up.times, p.down.times = nil, nil
	return p
}

// assertEnded checks that both ends have stopped by themselves, and hold no timer and no queue.
func (p pair) assertEnded(t *testing.T) {
	t.Helper()
	for _, c := range []*Conn{p.client, p.bridge} {
		<-c.Done()
		assert.False(t, c.timer.Stop(), "a timer is left")
		assert.Zero(t, c.outbox.length)
	}
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data)
	return data
}

func write(t *testing.T, c *Conn, size int) {
	t.Helper()
	_, err := c.Write(randomBytes(size))
	require.NoError(t, err)
}

// transfer checks that bytes arrive as they were written.
func transfer(t *testing.T, from, to *Conn, size int) {
	t.Helper()
	var writing sync.WaitGroup
	defer writing.Wait()
	sent, received := randomBytes(size), make([]byte, size)
	writing.Go(func() {
		_, err := from.Write(sent)
		assert.NoError(t, err)
	})
	_, err := io.ReadFull(to, received)
	require.NoError(t, err)
	require.True(t, bytes.Equal(sent, received), "the data changed")
}
