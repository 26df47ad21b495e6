package transport

import (
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/defenses"
)

// idlePadding writes what Tor does on an idle connection, at its shortest interval, and from both ends at once.
func idlePadding(t *testing.T, p pair, cells int) {
	for range cells {
		time.Sleep(1500 * time.Millisecond)
		write(t, p.client, PayloadSize)
		write(t, p.bridge, 536)
	}
}

// lingering pads once a second until it has had no real cell for 10 s, which is longer than Tor ever pauses.
func lingering() Defense {
	machine := func(*rand.Rand) defenses.Machine {
		var until, next float64
		return defenses.MachineFunc(func(e defenses.Event) (a defenses.Action) {
			if e.Kind == defenses.Queued || e.Kind == defenses.Received {
				until = e.Now + 10
			}
			if a.Send = e.Waiting; e.Kind == defenses.Timer {
				a.Send, next = a.Send+1, 0
			}
			if next == 0 && e.Now < until {
				next = math.Floor(e.Now) + 1
			}
			a.Wake = next
			return a
		})
	}
	return Defense{defenses.NewLive("lingering", defenses.Traits{}, func(_ string, rng *rand.Rand) defenses.Machine { return machine(rng) }, machine), "lingering"}
}

func TestALoneCellTakesTheFrameOfADummy(t *testing.T) {
	for _, d := range []Defense{lingering(), open(t, "tamaraw:in=0.5,out=0.5,l=40")} {
		synctest.Test(t, func(t *testing.T) {
			frames := func(idle bool) (since []time.Duration) {
				p, start := connect(t, newBridge(t, d)), time.Now()
				transfer(t, p.client, p.bridge, 2*PayloadSize)
				if time.Sleep(5250 * time.Millisecond); idle {
					transfer(t, p.client, p.bridge, 536)
					time.Sleep(250 * time.Millisecond)
					transfer(t, p.bridge, p.client, 536)
				}
				time.Sleep(time.Hour)
				for _, at := range slices.Concat(p.up.take(), p.down.take()) {
					since = append(since, at.Sub(start))
				}
				return since
			}
			assert.Equal(t, frames(false), frames(true), d.ID)
		})
	}
}

func TestALoneCellDoesNotWaitLongForADummy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sleepy := func(e defenses.Event) defenses.Action { return defenses.Action{Send: e.Waiting, Wake: e.Now + 1000} }
		p := connect(t, newBridge(t, custom(defenses.Traits{}, sleepy, sleepy)))
		transfer(t, p.client, p.bridge, 2*PayloadSize)
		time.Sleep(detectedPause)
		start := time.Now()
		transfer(t, p.bridge, p.client, 1)
		assert.Equal(t, longestRide, time.Since(start))
	})
}

func TestTheBridgeShapesEveryCellOfAnAnnouncedLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := connect(t, newBridge(t, lingering()))
		framesForALoneCell := func() int {
			time.Sleep(12 * time.Second)
			p.down.take()
			transfer(t, p.bridge, p.client, 1)
			time.Sleep(2500 * time.Millisecond)
			return len(p.down.take())
		}
		p.client.Announce("")
		transfer(t, p.client, p.bridge, 2*PayloadSize)
		p.bridge.EndLoad()
		assert.Equal(t, 3, framesForALoneCell())

		p.client.EndLoad() // which the client's padding tells the bridge
		assert.Equal(t, 1, framesForALoneCell())
	})
}

func TestLateTimersDoNotAddUp(t *testing.T) {
	var times []float64
	chained := func(e defenses.Event) defenses.Action {
		times = append(times, e.Now)
		return defenses.Action{Wake: e.Now + 1}
	}
	s, start := newSchedule(custom(defenses.Traits{}, chained, chained), true), time.Unix(1, 0)
	s.advance(start, true)
	s.start(0)
	s.advance(start.Add(1300*time.Millisecond), true)
	s.advance(start.Add(3100*time.Millisecond), true)
	assert.Equal(t, []float64{0, 1, 2, 3}, times)
}

func TestIdlePaddingNeitherStartsNorProlongsALoad(t *testing.T) {
	for _, d := range []Defense{
		open(t, "tamaraw"), open(t, "regulator"), open(t, "front"), open(t, "random-live"),
		open(t, "duplex"), lingering(),
	} {
		t.Run(d.ID, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := connect(t, newBridge(t, d))
				for _, c := range []*Conn{p.client, p.bridge} {
					go io.Copy(io.Discard, c) //nolint:errcheck // ends with the connection
				}
				for range 2 {
					idlePadding(t, p, 20)
					assert.Len(t, p.up.take(), 20)
					assert.Len(t, p.down.take(), 20)

					write(t, p.client, 2*PayloadSize)
					write(t, p.bridge, 20*PayloadSize)
					idlePadding(t, p, 60)
					assert.Greater(t, len(p.up.take())+len(p.down.take()), 2*60+22, "the burst started no load")
				}
			})
		})
	}
}

// A defence that sends nothing shows whatever gets past it.
func TestOnlyALoneCellPassesTheMachine(t *testing.T) {
	silent := func(defenses.Event) defenses.Action { return defenses.Action{} }
	for name, c := range map[string]struct {
		announce bool
		writes   []int
		passes   int
	}{
		"a lone cell":       {false, []int{PayloadSize}, PayloadSize},
		"a larger write":    {false, []int{PayloadSize + 1}, 0},
		"cells in a row":    {false, []int{10, 10, 10}, 10},
		"an announced cell": {true, []int{10}, 0},
	} {
		for _, traits := range []defenses.Traits{{}, {End: true}} {
			synctest.Test(t, func(t *testing.T) {
				p := connect(t, newBridge(t, custom(traits, silent, silent)))
				q := connect(t, newBridge(t, custom(traits, silent, silent)))
				ways := [][2]*Conn{{p.client, p.bridge}, {q.bridge, q.client}}
				if c.announce {
					p.client.Announce("")
					ways = ways[:1]
				}
				for _, way := range ways {
					for _, size := range c.writes {
						write(t, way[0], size)
						time.Sleep(loneGap - time.Millisecond)
					}
					require.NoError(t, way[1].SetReadDeadline(time.Now().Add(time.Hour)))
					received, _ := io.ReadAll(way[1])
					assert.Len(t, received, c.passes, name)
				}
			})
		}
	}
}

// diary is a defence that forwards, and records what its machines are told.
type diary struct {
	sites          []string
	draws          []uint64
	client, bridge []defenses.Event
}

func (d *diary) defense(traits defenses.Traits) Defense {
	return Defense{defenses.NewLive("diary", traits, func(site string, rng *rand.Rand) defenses.Machine {
		d.sites, d.draws = append(d.sites, site), append(d.draws, rng.Uint64())
		return defenses.MachineFunc(func(e defenses.Event) defenses.Action {
			d.client = append(d.client, e)
			switch e.Kind {
			case defenses.Start:
				return defenses.Action{Note: 7}
			case defenses.Queued:
				return defenses.Action{Send: 2, Note: 8}
			}
			return defenses.Action{}
		})
	}, func(*rand.Rand) defenses.Machine {
		return defenses.MachineFunc(func(e defenses.Event) defenses.Action {
			d.bridge = append(d.bridge, e)
			return forward(e)
		})
	}), "diary"}
}

func TestMachinesHearOfAnAnnouncedLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d diary
		p := connect(t, newBridge(t, d.defense(defenses.Traits{Label: true, End: true})))
		p.client.Announce("example.org")
		time.Sleep(time.Minute)
		transfer(t, p.client, p.bridge, 1)
		time.Sleep(10 * time.Second) // would end a load that was not announced
		transfer(t, p.bridge, p.client, 1)
		time.Sleep(time.Second)
		p.client.EndLoad()
		synctest.Wait()

		assert.Equal(t, []defenses.Event{
			{Kind: defenses.Start}, {Kind: defenses.Queued, Waiting: 1}, {Kind: defenses.Received, Now: 10}, {Kind: defenses.Ended, Now: 11},
		}, d.client)
		assert.Equal(t, []defenses.Event{
			{Kind: defenses.Start, Note: 7}, {Kind: defenses.Received}, {Kind: defenses.ReceivedDummy, Note: 8},
			{Kind: defenses.Queued, Waiting: 1, Now: 10}, {Kind: defenses.Ended, Now: 11},
		}, d.bridge)

		// The next load is the bridge's doing. It gets neither the old site nor the old draws.
		transfer(t, p.bridge, p.client, 2*PayloadSize)
		time.Sleep(time.Minute)
		synctest.Wait()
		assert.Equal(t, []string{"example.org", ""}, d.sites)
		assert.NotEqual(t, d.draws[0], d.draws[1])
		assert.Equal(t, defenses.Event{Kind: defenses.Ended, Now: detectedPause.Seconds()}, d.client[len(d.client)-1])
	})
}

func TestMachinesAreToldOnlyWhatTheirTraitsAsk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d diary
		p := connect(t, newBridge(t, d.defense(defenses.Traits{})))
		p.client.Announce("example.org")
		transfer(t, p.client, p.bridge, 1)
		p.client.EndLoad()
		time.Sleep(time.Hour)
		assert.Len(t, p.up.take(), 3, "a frame beyond the start and the two cells shows when the load ended")
		assert.Equal(t, []string{""}, d.sites)
		assert.Len(t, d.client, 2)
		assert.Len(t, d.bridge, 3)
	})
}

func TestASilentAnnouncerDoesNotKeepALoadOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := connect(t, newBridge(t, open(t, "tamaraw")))
		p.client.Announce("")
		transfer(t, p.client, p.bridge, 1)
		time.Sleep(time.Hour)
		assert.Len(t, p.up.take(), 1+800) // 30 s is 750 slots
	})
}

func TestALoadLastsWhileTheBridgeHasCellsWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := connect(t, newBridge(t, open(t, "tamaraw:in=2.5,out=2.5,l=1")))
		transfer(t, p.bridge, p.client, 10*PayloadSize)
		assert.Len(t, p.down.take(), 1+10, "one request for a load, and its cells")
	})
}
