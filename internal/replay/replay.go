// Package replay plays recorded page loads through a real client and bridge, in real time, and records what an observer
// beside the client sees. It is the check on the simulator.
package replay

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"

	"golang.org/x/sync/errgroup"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/playback"
	"github.com/frugal-wf/frugal/internal/settings"
	"github.com/frugal-wf/frugal/transport"
)

// Config says how to replay. A zero field takes the default in its tag.
type Config struct {
	Parallel int `json:"parallel" default:"100" range:"1,10000" help:"page loads to play at a time"`
	// Detect leaves the client to find loads in the traffic, as under a browser that announces nothing.
	// Otherwise it is told the site, the start and the end, as the simulator's machines are.
	Detect bool

	// connect returns the two ends of a link. It is TCP on loopback, except in tests.
	connect func(context.Context) (client, bridge net.Conn, err error)
}

// Result is what a replay saw.
type Result struct {
	// Traces has a cell for every frame. All but those with data are marked as dummies.
	Traces dataset.Set
	defenses.Costs
	// MeanLagSeconds is how late the replay itself was in handing a cell to the transport. It grows when the machine
	// is too busy, and the costs then overstate the defence's.
	MeanLagSeconds float64
}

// longestLoad, in seconds, refuses times that are in another unit before they take days to play.
const longestLoad = 3600

// Run plays each trace over a connection of its own. The machines get the random streams that they would in a
// simulation with the same draw, so the two can be compared trace by trace. draw.Threads is not used.
func Run(ctx context.Context, defense transport.Defense, traces dataset.Set, draw defenses.Draw, cfg Config) (Result, error) {
	if err := cmp.Or(settings.Resolve(&cfg), draw.Link.Check(), traces.Validate(), checkTimes(traces)); err != nil {
		return Result{}, err
	}
	if cfg.connect == nil {
		cfg.connect = loopback
	}
	key, err := transport.NewKey()
	if err != nil {
		return Result{}, err
	}
	seen, lags, finished := make(dataset.Set, len(traces)), make([]float64, len(traces)), draw.Tracker(traces)
	group, playing := errgroup.WithContext(ctx)
	group.SetLimit(cfg.Parallel)
	for i, t := range traces {
		group.Go(func() (err error) {
			seeded := transport.Defense{Live: withStreams(defense, draw.Rand(t)), ID: defense.ID}
			if seen[i], lags[i], err = play(playing, t, &transport.Bridge{Key: key, Defense: seeded}, draw.Link, cfg); err != nil {
				return fmt.Errorf("trace %q: %w", t.Name, err)
			}
			finished(t)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Result{}, cmp.Or(ctx.Err(), err)
	}
	result, cells := Result{Traces: seen}, 0
	for i, t := range traces {
		result.MeanLagSeconds, cells = result.MeanLagSeconds+lags[i], cells+t.Len()
	}
	result.MeanLagSeconds /= float64(max(cells, 1))
	result.Costs, err = defenses.Measure(traces, seen)
	return result, err
}

func checkTimes(traces dataset.Set) error {
	for _, t := range traces {
		if t.Len() > 0 && t.Times == nil {
			return fmt.Errorf("trace %q: it has directions only, and a replay needs times", t.Name)
		}
		for _, time := range t.Times {
			if time-t.Times[0] > longestLoad {
				return fmt.Errorf("trace %q: it lasts over %d s, the most that is played (are its times in seconds?)", t.Name, longestLoad)
			}
		}
	}
	return nil
}

// withStreams returns d with machines that draw from a trace's streams, and not from the transport's.
func withStreams(d defenses.Live, rng *rand.Rand) defenses.Live {
	bridges := playback.BridgeRand(rng)
	return defenses.NewLive(d.Name(), d.Traits(),
		func(site string, _ *rand.Rand) defenses.Machine { return d.Client(site, rng) },
		func(*rand.Rand) defenses.Machine { return d.Bridge(bridges) })
}
