package defensetest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/seed"
)

// Config adjusts [Check]. The zero value suits most defences.
type Config struct {
	// Seed fixes the random traces and the defence's draws.
	Seed uint64
	// Sites are labels to give the traces, for a defence that is told the site. An unknown one is tried as well.
	Sites []string
	// WholeTrace leaves out the checks that only a live defence can pass.
	WholeTrace bool
}

// The rules. An error from [Check] wraps the one that was broken.
var (
	ErrInvalid      = errors.New("it must keep every real cell, in order and never early, and its padding must end")
	ErrChangesInput = errors.New("it must not change the traces that it is given")
	ErrUnrepeatable = errors.New("a trace's result must depend only on that trace and the seed")
	ErrPeeks        = errors.New("its output up to a time must not depend on input after that time")
	ErrSharesState  = errors.New("the bridge must know only what has reached it")
	ErrReadsLabel   = errors.New("it must not depend on the site unless its traits ask for the label")
	ErrReadsClock   = errors.New("its cells must not depend on times if its traits call it untimed")
	ErrNotSimulated = errors.New("its Defend method must give what its machines do")
)

const latency = 0.05

// Check returns an error that describes the first rule that d breaks, or nil.
func Check(ctx context.Context, d defenses.Defense, cfg Config) error {
	links := []defenses.Link{{}}
	if _, live := d.(defenses.Live); live {
		links = append(links, defenses.Link{Latency: latency}, defenses.Link{Propagate: true}, defenses.Link{Latency: latency, Propagate: true})
	}
	for i, link := range links {
		rng := seed.New(cfg.Seed, "defensetest", i)
		t := trial{defense: d, draw: defenses.Draw{Seed: cfg.Seed, Link: link, Threads: 1}, rng: rng, traces: testTraces(rng, cfg.Sites)}
		checks := []func(context.Context) error{t.valid, t.repeats}
		if !cfg.WholeTrace {
			checks = append(checks, t.ignoresLabel, t.ignoresClock, t.ignoresFuture, t.keepsEndsApart, t.matchesMachines)
		}
		for _, check := range checks {
			if err := check(ctx); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				return fmt.Errorf("with seed %d over link %+v: %w", cfg.Seed, link, err)
			}
		}
	}
	return nil
}

// edited returns deep copies of the traces, after edit has seen each.
func edited(traces dataset.Set, edit func(i int, t *dataset.Trace)) dataset.Set {
	copies := make(dataset.Set, len(traces))
	for i, t := range traces {
		t.Directions, t.Times, t.Dummy = slices.Clone(t.Directions), slices.Clone(t.Times), slices.Clone(t.Dummy)
		edit(i, &t)
		copies[i] = t
	}
	return copies
}

type cell struct {
	time      float64
	direction dataset.Direction
	dummy     bool
}

// equals overlooks the last bit of the time, by which the simulator shows that a cell was overtaken.
func (c cell) equals(other cell) bool {
	c.time = math.Nextafter(c.time, other.time)
	return c == other
}

// view says whether a cell of the i-th trace takes part in a comparison.
type view func(i int, c cell) bool

func everything(int, cell) bool { return true }

func cellsIn(v view, i int, t dataset.Trace) []cell {
	cells := make([]cell, 0, t.Len())
	for j, direction := range t.Directions {
		if c := (cell{t.Times[j], direction, t.Dummy != nil && t.Dummy[j]}); v(i, c) {
			cells = append(cells, c)
		}
	}
	return cells
}

// compare returns an error that wraps rule if the two sets differ within the view.
func compare(rule error, want, got dataset.Set, v view) error {
	for i := range want {
		a, b := cellsIn(v, i, want[i]), cellsIn(v, i, got[i])
		same := 0
		for same < len(a) && same < len(b) && a[same].equals(b[same]) {
			same++
		}
		if rest := slices.Concat(a[same:], b[same:]); len(rest) > 0 {
			return fmt.Errorf("%w: trace %q differs after %d cells, at %v s", rule, want[i].Name, same, rest[0].time)
		}
	}
	return nil
}
