package replay

import (
	"context"
	"math"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/online"
	"github.com/frugal-wf/frugal/transport"
)

var traces = append(dataset.Synthetic(dataset.SyntheticConfig{Sites: 4, Visits: 1}), dataset.Trace{Name: "empty", Site: "0"})

func open(t *testing.T, spec string) transport.Defense {
	catalogue := defenses.Builtin()
	online.AddTo(&catalogue)
	d, err := transport.Open(catalogue, spec)
	require.NoError(t, err)
	return d
}

func pipe(context.Context) (client, bridge net.Conn, err error) {
	client, bridge = net.Pipe()
	return client, bridge, nil
}

// On a virtual clock there is no noise, so what is left is the difference between the two drivers.
// WTF-PAD is left out: the order of events at one instant changes all of its later draws.
func TestReplayAgreesWithTheSimulator(t *testing.T) {
	for _, spec := range []string{"none", "random-live", "front", "tamaraw", "regulator", "duplex"} {
		for _, link := range []defenses.Link{{}, {Latency: 0.02, Propagate: true}} {
			synctest.Test(t, func(t *testing.T) {
				d, draw := open(t, spec), defenses.Draw{Seed: 3, Link: link}
				_, simulated, err := defenses.Apply(t.Context(), d, traces, draw)
				require.NoError(t, err)
				// Goroutines that wake at one instant run in any order, and the simulator has only one of those orders.
				// Under duplex with propagation another now and then changes the later draws, so one match is enough.
				var played Result
				for range 20 {
					played, err = Run(t.Context(), d, traces, draw, Config{connect: pipe})
					require.NoError(t, err)
					if spec != "duplex" || !link.Propagate || math.Abs(played.MeanDelaySeconds-simulated.MeanDelaySeconds) < 1e-3 {
						break
					}
				}

				assert.InDelta(t, simulated.BandwidthOverhead, played.BandwidthOverhead, 0.01, "%s %v", spec, link)
				assert.InDelta(t, simulated.TimeOverhead, played.TimeOverhead, 0.01, "%s %v", spec, link)
				assert.InDelta(t, simulated.MeanDelaySeconds, played.MeanDelaySeconds, 0.01, "%s %v", spec, link)
				assert.Less(t, played.MeanLagSeconds, 1e-6)
			})
		}
	}
}

func TestDetectionNoticesTheEndLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		told, err := Run(t.Context(), open(t, "tamaraw"), traces, defenses.Draw{}, Config{connect: pipe})
		require.NoError(t, err)
		detected, err := Run(t.Context(), open(t, "tamaraw"), traces, defenses.Draw{}, Config{connect: pipe, Detect: true})
		require.NoError(t, err)
		// Three seconds hold 325 slots, and each direction rounds to 100.
		assert.InDelta(t, 325, detected.Traces[0].Len()-told.Traces[0].Len(), 130)
	})
}

func TestAnInterruptedReplayLeavesNothingRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := Run(ctx, open(t, "tamaraw"), traces, defenses.Draw{Link: defenses.Link{Latency: 0.1}}, Config{connect: pipe, Parallel: 2})
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestAFailedConnectionGivesItsCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		long := dataset.Trace{Name: "long", Site: "0", Directions: []dataset.Direction{1, -1}, Times: []float64{0, 25}}
		_, err := Run(t.Context(), open(t, "tamaraw:in=0.0001"), dataset.Set{long}, defenses.Draw{}, Config{connect: pipe})
		require.ErrorContains(t, err, `trace "long"`)
		require.ErrorContains(t, err, "too much padding")
	})
}

func TestTracesThatCannotBePlayedAreRefused(t *testing.T) {
	for message, times := range map[string][]float64{"needs times": nil, "in seconds": {0, 15_000}} {
		set := dataset.Set{{Name: "a", Site: "0", Directions: []dataset.Direction{1, -1}, Times: times}}
		_, err := Run(t.Context(), open(t, "none"), set, defenses.Draw{}, Config{})
		require.ErrorContains(t, err, message)
	}
}
