package defensetest

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// trial is one defence over one link. Each check changes what must not matter, and compares the result with defended.
type trial struct {
	defense  defenses.Defense
	draw     defenses.Draw
	rng      *rand.Rand
	traces   dataset.Set
	defended dataset.Set // set by valid
}

func (t *trial) apply(ctx context.Context, traces dataset.Set, draw defenses.Draw) (dataset.Set, error) {
	defended, _, err := defenses.Apply(ctx, t.defense, traces, draw)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return defended, nil
}

// unaffected returns an error that wraps rule if the edit changes the result within the view.
func (t *trial) unaffected(ctx context.Context, rule error, v view, edit func(i int, t *dataset.Trace)) error {
	got, err := t.apply(ctx, edited(t.traces, edit), t.draw)
	if err != nil {
		return err
	}
	return compare(rule, t.defended, got, v)
}

func (t *trial) valid(ctx context.Context) (err error) {
	given := edited(t.traces, func(int, *dataset.Trace) {})
	t.defended, err = t.apply(ctx, given, t.draw)
	return cmp.Or(compare(ErrChangesInput, t.traces, given, everything), err)
}

func (t *trial) repeats(ctx context.Context) error {
	reversed, draw := slices.Clone(t.traces), t.draw
	slices.Reverse(reversed)
	draw.Threads = 4
	again, err := t.apply(ctx, reversed, draw)
	if err != nil {
		return err
	}
	slices.Reverse(again)
	return compare(ErrUnrepeatable, t.defended, again, everything)
}

func (t *trial) ignoresLabel(ctx context.Context) error {
	if defenses.TraitsOf(t.defense).Label {
		return nil
	}
	return t.unaffected(ctx, ErrReadsLabel, everything, func(_ int, trace *dataset.Trace) { trace.Site += " renamed" })
}

func (t *trial) ignoresClock(ctx context.Context) error {
	if !defenses.TraitsOf(t.defense).Untimed || t.draw.Link != (defenses.Link{}) {
		return nil
	}
	untimed, err := t.apply(ctx, edited(t.traces, func(_ int, trace *dataset.Trace) { trace.Times = nil }), t.draw)
	if err != nil {
		return err
	}
	for i, got := range untimed {
		if !slices.Equal(got.Directions, t.defended[i].Directions) {
			return fmt.Errorf("%w: trace %q differs without its times", ErrReadsClock, got.Name)
		}
	}
	return nil
}

// ignoresFuture gives each trace other endings, from a random cell on.
func (t *trial) ignoresFuture(ctx context.Context) error {
	endings := []int{1, 300}
	if !defenses.TraitsOf(t.defense).End {
		endings = append(endings, 0) // only a defence that is told may know that nothing follows
	}
	for _, cells := range endings {
		until := make([]float64, len(t.traces))
		before := func(i int, c cell) bool { return c.time < until[i] }
		if err := t.unaffected(ctx, ErrPeeks, before, func(i int, trace *dataset.Trace) {
			if !canBeCut(*trace) {
				return
			}
			keep := 1 + t.rng.IntN(trace.Len()-1)
			until[i] = trace.Times[keep]
			*trace = withEnding(*trace, keep, randomCells(t.rng, until[i], cells))
		}); err != nil {
			return err
		}
	}
	return nil
}

// keepsEndsApart adds outgoing cells at a random place. The incoming ones cannot change for a round trip.
func (t *trial) keepsEndsApart(ctx context.Context) error {
	if t.draw.Link != (defenses.Link{Latency: latency}) {
		return nil
	}
	until := make([]float64, len(t.traces))
	before := func(i int, c cell) bool { return c.direction == dataset.Incoming && c.time < until[i] }
	return t.unaffected(ctx, ErrSharesState, before, func(i int, trace *dataset.Trace) {
		if !canBeCut(*trace) {
			return
		}
		slots := make([]int, trace.Len())
		after := t.rng.IntN(trace.Len() - 1)
		slots[after+1], until[i] = 20, trace.Times[after]+2*latency
		*trace = defenses.InsertOutgoing(*trace, slots)
	})
}

func (t *trial) matchesMachines(ctx context.Context) error {
	live, ok := t.defense.(defenses.Live)
	if !ok {
		return nil
	}
	simulated, err := defenses.Simulate(ctx, live, t.traces, t.draw)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	// The simulator puts recorded times in order, which a defence that has nothing to do need not.
	return compare(ErrNotSimulated, t.defended, simulated, func(i int, _ cell) bool { return slices.IsSorted(t.traces[i].Times) })
}
