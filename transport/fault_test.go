package transport

import (
	"context"
	"io"
	"math"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/defenses"
)

// besideAnother runs a fault on a bridge that has another client, in mid-load, who must not notice.
func besideAnother(t *testing.T, d Defense, fault func(t *testing.T, b *Bridge)) {
	synctest.Test(t, func(t *testing.T) {
		b := newBridge(t, d)
		other := connect(t, b)
		transfer(t, other.client, other.bridge, 2000)
		fault(t, b)
		transfer(t, other.bridge, other.client, 20_000)
		require.NoError(t, other.client.Close())
		other.assertEnded(t)
		assert.Zero(t, b.memory.queued.Load()+b.memory.connections.Load())
	})
}

func TestABadFrameEndsItsConnection(t *testing.T) {
	for name, tamper := range map[string]func(frame, earlier, others []byte) []byte{
		"altered":   func(frame, _, _ []byte) []byte { frame[100] ^= 1; return frame },
		"repeated":  func(frame, _, _ []byte) []byte { return slices.Concat(frame, frame) },
		"replayed":  func(_, earlier, _ []byte) []byte { return earlier },
		"reflected": func(_, _, others []byte) []byte { return others },
		"dropped":   func(_, _, _ []byte) []byte { return nil },
		"shortened": func(frame, _, _ []byte) []byte { return frame[1:] },
		"garbage":   func(_, _, _ []byte) []byte { return randomBytes(3 * FrameSize) },
	} {
		for _, victim := range []string{"bridge", "client"} {
			t.Run(name+" at the "+victim, func(t *testing.T) {
				besideAnother(t, open(t, "tamaraw"), func(t *testing.T, b *Bridge) {
					p := connect(t, b)
					from, to, link, back := p.client, p.bridge, p.up, p.down
					if victim == "client" {
						from, to, link, back = to, from, back, link
					}
					transfer(t, from, to, 5000)
					synctest.Wait()
					earlier, others := slices.Clone(link.sent[len(link.sent)-FrameSize:]), slices.Clone(back.sent[len(back.sent)-FrameSize:])
					link.onNextWrite(func(frame []byte) []byte { return tamper(frame, earlier, others) })
					write(t, from, 5000)

					received, err := io.ReadAll(to)
					require.ErrorIs(t, err, errForged)
					assert.Empty(t, received)
					p.assertEnded(t)
				})
			})
		}
	}
}

func TestACutLinkIsNotTheEndOfTheStream(t *testing.T) {
	besideAnother(t, open(t, "regulator"), func(t *testing.T, b *Bridge) {
		p := connect(t, b)
		write(t, p.bridge, 1<<20)
		go func() {
			time.Sleep(time.Second)
			p.up.Close()
		}()
		received, err := io.ReadAll(p.client)
		require.Error(t, err)
		assert.Equal(t, randomBytes(1 << 20)[:len(received)], received)
		p.assertEnded(t)
		_, err = p.bridge.Read(make([]byte, 1))
		require.Error(t, err)
		require.NotErrorIs(t, err, io.EOF)
		_, err = p.bridge.Write([]byte{1})
		require.Error(t, err)
		require.Error(t, p.bridge.Close())
	})
}

func TestAHalfCloseLeavesTheOtherDirectionOpen(t *testing.T) {
	besideAnother(t, open(t, "regulator"), func(t *testing.T, b *Bridge) {
		p := connect(t, b)
		write(t, p.client, 3000)
		require.NoError(t, p.client.CloseWrite())
		_, err := p.client.Write([]byte{1})
		require.ErrorIs(t, err, net.ErrClosed)
		received, err := io.ReadAll(p.bridge)
		require.NoError(t, err)
		assert.Len(t, received, 3000)

		time.Sleep(time.Hour)
		transfer(t, p.bridge, p.client, 100_000)
		require.NoError(t, p.bridge.Close())
		p.assertEnded(t)
	})
}

func TestAStalledReaderPushesBackAndThenEndsItsConnection(t *testing.T) {
	besideAnother(t, open(t, "front"), func(t *testing.T, b *Bridge) {
		p, start := connect(t, b), time.Now()
		written, err := p.bridge.Write(make([]byte, 10<<20))
		require.Error(t, err)
		assert.Less(t, written, 4*maxBacklog)
		assert.Equal(t, stallTimeout, time.Since(start))
		p.assertEnded(t)
	})
}

func TestASlowReaderKeepsItsConnection(t *testing.T) {
	besideAnother(t, open(t, "none"), func(t *testing.T, b *Bridge) {
		p := connect(t, b)
		go func() {
			_, err := p.bridge.Write(make([]byte, 1<<20))
			assert.NoError(t, err)
			assert.NoError(t, p.bridge.Close())
		}()
		for range 16 {
			time.Sleep(stallTimeout / 4)
			_, err := io.ReadFull(p.client, make([]byte, 64<<10))
			require.NoError(t, err)
		}
		p.assertEnded(t)
	})
}

func TestAFailedHandshakeEndsItsConnection(t *testing.T) {
	besideAnother(t, open(t, "front:n=100,wmin=2"), func(t *testing.T, b *Bridge) {
		p, clientErr, bridgeErr := shake(t, b, ClientConfig{Bridge: newBridge(t, b.Defense).Key.Public(), Defense: b.Defense})
		require.ErrorIs(t, clientErr, ErrHandshake)
		require.ErrorIs(t, bridgeErr, ErrHandshake)
		assert.Empty(t, p.down.sent, "the bridge answered a stranger")

		for _, spec := range []string{"none", "front", "front:n=101,wmin=2"} {
			_, clientErr, bridgeErr = shake(t, b, ClientConfig{Bridge: b.Key.Public(), Defense: open(t, spec)})
			require.ErrorIs(t, clientErr, ErrDefenseMismatch)
			require.ErrorIs(t, bridgeErr, ErrDefenseMismatch)
			require.ErrorContains(t, clientErr, `the other "front:n=100,wmin=2"`)
		}
		_, clientErr, bridgeErr = shake(t, b, ClientConfig{Bridge: b.Key.Public()})
		require.ErrorContains(t, clientErr, "needs a defence")
		require.Error(t, bridgeErr)

		recorded := connect(t, b)
		require.NoError(t, recorded.client.Close())
		for want, sent := range map[error][]byte{ErrHandshake: recorded.up.sent, context.DeadlineExceeded: recorded.up.sent[:10]} {
			near, far := net.Pipe()
			go io.Copy(io.Discard, near) //nolint:errcheck // ends with the link
			go near.Write(sent)          //nolint:errcheck // likewise
			_, err := b.Accept(t.Context(), far)
			require.ErrorIs(t, err, want)
		}
	})
}

// misbehave has a client send frames of the test's choosing.
func misbehave(c *Conn, h header, count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.apply(func(s *schedule) { s.orders = append(s.orders, order{h, count}) })
}

func TestAClientCannotMakeABridgePadWithoutLimit(t *testing.T) {
	start := header{flags: flagOutside | flagStart}
	burst := func(e defenses.Event) defenses.Action { return defenses.Action{Send: e.Waiting + int(e.Note)} }
	for name, c := range map[string]struct {
		defense Defense
		frame   header
		count   int
	}{
		"a load that never ends": {open(t, "tamaraw"), start, 1},
		"load after load":        {open(t, "none"), start, maxCredit},
		"greedy notes":           {custom(defenses.Traits{}, forward, burst), header{flags: start.flags, note: 1000}, 100},
		"one huge note":          {custom(defenses.Traits{}, forward, burst), header{flags: start.flags, note: math.MaxInt32}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			besideAnother(t, c.defense, func(t *testing.T, b *Bridge) {
				p := connect(t, b)
				misbehave(p.client, c.frame, c.count)
				p.assertEnded(t)
				require.ErrorIs(t, p.bridge.Close(), errNoCredit)
				assert.LessOrEqual(t, len(p.down.take()), maxCredit)
			})
		})
	}
}

func TestRealTrafficEarnsItsPadding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		generous := func(e defenses.Event) defenses.Action { return defenses.Action{Send: e.Waiting * creditPerCell} }
		p := connect(t, newBridge(t, custom(defenses.Traits{}, forward, generous)))
		transfer(t, p.bridge, p.client, 1100*PayloadSize)
		assert.Greater(t, len(p.down.take()), maxCredit)
	})
}

func TestAFrameOutOfTurnEndsItsConnection(t *testing.T) {
	for _, h := range []header{{flags: flagWanted}, {flags: flagBye}, {flags: flagClosing}, {flags: flagEOF}} {
		besideAnother(t, open(t, "front"), func(t *testing.T, b *Bridge) {
			p := connect(t, b)
			misbehave(p.client, h, 2)
			p.assertEnded(t)
			require.ErrorIs(t, p.bridge.Close(), errOutOfTurn)
		})
	}
}

func TestABrokenMachineEndsItsConnectionAndSendsNoData(t *testing.T) {
	for message, machine := range map[string]defenses.MachineFunc{
		"panicked":       func(defenses.Event) defenses.Action { panic("example.org") },
		"invalid action": func(defenses.Event) defenses.Action { return defenses.Action{Send: 1, Wake: math.NaN()} },
	} {
		synctest.Test(t, func(t *testing.T) {
			p := connect(t, newBridge(t, custom(defenses.Traits{}, machine, forward)))
			_, err := p.client.Write(make([]byte, 5000))
			require.ErrorContains(t, err, message)
			assert.NotContains(t, err.Error(), "example.org")
			p.assertEnded(t)
			assert.Empty(t, p.up.take())
		})
	}
}
