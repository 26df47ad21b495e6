package transport

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/nettest"
	"golang.org/x/sync/errgroup"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/online"
)

func TestItIsANetConn(t *testing.T) {
	nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
		p := connect(t, newBridge(t, open(t, "none")))
		return p.client, p.bridge, func() {
			p.client.Abort()
			p.bridge.Abort()
		}, nil
	})
}

// everyDefense returns each live defence of the project.
func everyDefense(t testing.TB) (all []Defense) {
	for _, name := range catalogue().Names() {
		if d, err := Open(catalogue(), name); err == nil {
			all = append(all, d)
		}
	}
	require.GreaterOrEqual(t, len(all), 8)
	all = append(all, open(t, "duplex:preset=no-delay"))
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 4, Visits: 3})
	frugal, err := online.BuildFrugal(t.Context(), defenses.Random{Overhead: 0.3}, traces, defenses.Draw{})
	require.NoError(t, err)
	palette, err := online.TrainPalette(t.Context(), traces, online.PaletteTraining{SetSize: 2})
	require.NoError(t, err)
	scale := online.BurstScale{Exchanges: 4, Largest: online.Exchange{Out: 10, In: 40}}
	generator := online.Generator{Noise: 1, Scale: scale, Layers: []online.Layer{{Weights: make([]float32, 2*scale.Values()), Bias: make([]float32, scale.Values())}}}
	surakav, err := online.NewSurakav(generator, []float64{0.05, 0.1}, online.SurakavConfig{})
	require.NoError(t, err)
	return append(all, Defense{frugal, "frugal-online"}, Defense{palette, "palette"}, Defense{surakav, "surakav"})
}

// Pauses around the limits of a load, over a link with latency, make starts, ends and data cross.
func TestStreamsArriveWholeUnderEveryDefence(t *testing.T) {
	for _, d := range everyDefense(t) {
		t.Run(d.ID, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := connect(t, newBridge(t, d))
				p.up.delay(40 * time.Millisecond)
				p.down.delay(40 * time.Millisecond)
				var tasks errgroup.Group
				for i, way := range [][2]*Conn{{p.client, p.bridge}, {p.bridge, p.client}} {
					sent := randomBytes(120_000 + i)
					tasks.Go(func() error {
						rng := rand.New(rand.NewPCG(1, uint64(i)))
						for rest := sent; len(rest) > 0; {
							time.Sleep([]time.Duration{0, loneGap, detectedPause, 2 * detectedPause, 20 * time.Second}[rng.IntN(5)] + time.Duration(rng.IntN(100))*time.Millisecond)
							switch rng.IntN(8) {
							case 0:
								way[0].Announce("1")
							case 1, 2:
								way[0].EndLoad()
							}
							n, err := way[0].Write(rest[:min(len(rest), []int{1, 536, PayloadSize + 1, 9000}[rng.IntN(4)])])
							if rest = rest[n:]; err != nil {
								return err
							}
						}
						return way[0].CloseWrite()
					})
					tasks.Go(func() error {
						received, err := io.ReadAll(way[1])
						assert.True(t, bytes.Equal(sent, received), "%d bytes came", len(received))
						return err
					})
				}
				require.NoError(t, tasks.Wait())

				time.Sleep(time.Hour)
				p.up.take()
				p.down.take()
				time.Sleep(time.Hour)
				assert.Empty(t, slices.Concat(p.up.take(), p.down.take()), "an idle connection sent frames")
				assert.False(t, p.client.timer.Stop() || p.bridge.timer.Stop(), "an idle connection has a timer")
				require.NoError(t, p.client.Close())
				p.assertEnded(t)
				assert.Zero(t, len(p.up.sent)%FrameSize+len(p.down.sent)%FrameSize)
			})
		})
	}
}

func TestTheLinkShowsNeitherDataNorDummies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := connect(t, newBridge(t, open(t, "tamaraw")))
		_, err := p.client.Write(make([]byte, 20*PayloadSize))
		require.NoError(t, err)
		require.NoError(t, p.client.Close())

		// All of the plaintext is zeros, or nearly.
		blocks := map[string]bool{}
		for block := range slices.Chunk(p.up.sent, 8) {
			require.False(t, blocks[string(block)], "the block %x came twice", block)
			blocks[string(block)] = true
		}
		assert.NotContains(t, string(p.up.sent)+string(p.down.sent), "tamaraw")
	})
}

func TestCloseDeliversAtThePaceOfTheDefence(t *testing.T) {
	for _, closer := range []string{"client", "bridge"} {
		synctest.Test(t, func(t *testing.T) {
			p := connect(t, newBridge(t, open(t, "tamaraw:out=0.1,in=0.1")))
			from, to, link := p.client, p.bridge, p.up
			if closer == "bridge" {
				from, to, link = to, from, p.down
			}
			const cells = 950 // for longer than a stalled close may take
			write(t, from, cells*PayloadSize)
			go func() { assert.NoError(t, from.Close()) }()
			received, err := io.ReadAll(to)
			require.NoError(t, err)
			assert.Len(t, received, cells*PayloadSize)
			_, err = to.Write([]byte{1})
			require.ErrorIs(t, err, ErrPeerClosed)
			p.assertEnded(t)

			// Tamaraw's 1,000 slots lie between the frame that starts or asks for the load, and the last.
			times := link.take()
			require.Len(t, times, 1002, closer)
			for slot, at := range times[:1001] {
				require.WithinDuration(t, times[0].Add(time.Duration(slot)*100*time.Millisecond), at, time.Microsecond)
			}
		})
	}
}

func TestClosingStopsADownload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := connect(t, newBridge(t, open(t, "regulator")))
		write(t, p.bridge, maxQueue)
		time.Sleep(time.Second / 4)
		start := time.Now()
		require.NoError(t, p.client.Close())
		assert.Less(t, time.Since(start), 2*time.Second)
		p.assertEnded(t)
	})
}

func TestAFullQueuePushesBackAndLeavesOthersTheirShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, data := newBridge(t, open(t, "tamaraw:in=10,out=10")), make([]byte, 2*maxQueue)
		fill := func() int {
			p := connect(t, b)
			require.NoError(t, p.bridge.SetWriteDeadline(time.Now().Add(time.Millisecond)))
			n, err := p.bridge.Write(data)
			require.Error(t, err)
			return n
		}
		t.Cleanup(func() { assert.Zero(t, b.memory.queued.Load()) })
		assert.Equal(t, maxQueue, fill())
		for connections := 2; connections <= 30; connections++ {
			assert.Greater(t, fill(), fairQueue/connections-PayloadSize)
		}
		assert.Less(t, int(b.memory.queued.Load()), 2*sharedQueue)
	})
}

// The writer waits for its data to arrive, as Tor does, and the defence sends at ten times the link's rate.
func TestDummiesDoNotCrowdDataOutOfASlowLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const batchTime, window = 100 * time.Millisecond, 4 * writeFrames
		fast := func(e defenses.Event) (a defenses.Action) {
			if e.Kind == defenses.Timer {
				a.Send = writeFrames
			}
			if e.Kind != defenses.Ended {
				a.Wake = (math.Floor(100*e.Now+0.5) + 1) / 100
			}
			return a
		}
		p := connect(t, newBridge(t, custom(defenses.Traits{End: true}, forward, fast)))
		p.down.delay(batchTime)
		start := time.Now()
		for range 25 {
			transfer(t, p.bridge, p.client, window*PayloadSize)
		}
		assert.Less(t, time.Since(start), 25*2*window/writeFrames*batchTime)

		p.down.take()
		time.Sleep(time.Hour)
		assert.Less(t, len(p.down.take()), 4*maxLateDummies)
	})
}

func TestByteQueueMatchesABuffer(t *testing.T) {
	var (
		queue  byteQueue
		buffer bytes.Buffer
	)
	rng, whole := rand.New(rand.NewPCG(1, 2)), len(chunk{}.bytes)
	for range 2000 {
		size := []int{0, 1, whole - 1, whole, rng.IntN(3 * whole)}[rng.IntN(5)]
		if data := randomBytes(size); rng.IntN(5) < 2 {
			queue.push(data)
			buffer.Write(data)
		} else {
			require.True(t, bytes.Equal(buffer.Next(size), data[:queue.pop(data)]))
		}
		require.Equal(t, buffer.Len(), queue.length)
		require.Equal(t, buffer.Len() == 0, queue.head == nil)
	}
}
