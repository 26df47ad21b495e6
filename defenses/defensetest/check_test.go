package defensetest_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/defenses/defensetest"
)

// editing is a defence that sees whole traces, and edits a copy of each that has more than two cells.
func editing(edit func(t *dataset.Trace)) defenses.Defense {
	return defenses.PerTrace("editing", func(t dataset.Trace, _ *rand.Rand) (dataset.Trace, error) {
		if t.Len() > 2 {
			t.Directions, t.Times, t.Dummy = slices.Clone(t.Directions), slices.Clone(t.Times), slices.Clone(t.Dummy)
			edit(&t)
		}
		return t, nil
	})
}

// machines is a live defence whose bridge forwards, unless it is given one.
type machines struct {
	defenses.None
	client, bridge func() defenses.MachineFunc
}

func (m machines) Client(string, *rand.Rand) defenses.Machine { return m.client() }

func (m machines) Bridge(*rand.Rand) defenses.Machine {
	if m.bridge == nil {
		return defenses.Forward{}
	}
	return m.bridge()
}

type simulated struct{ machines }

func (s simulated) Defend(ctx context.Context, traces dataset.Set, draw defenses.Draw) (dataset.Set, error) {
	draw.Threads = 1 // the cheats below share state
	return defenses.Simulate(ctx, s, traces, draw)
}

func client(step defenses.MachineFunc) machines {
	return machines{client: func() defenses.MachineFunc { return step }}
}

// telepathic has a bridge that pads as soon as the client has queued a cell.
func telepathic() machines {
	var owed int
	return machines{
		client: func() defenses.MachineFunc {
			owed = 0
			return func(e defenses.Event) defenses.Action {
				owed += e.Waiting
				return defenses.Action{Send: e.Waiting}
			}
		},
		bridge: func() defenses.MachineFunc {
			return func(e defenses.Event) defenses.Action {
				send := e.Waiting + owed
				owed = 0
				return defenses.Action{Send: send}
			}
		},
	}
}

func TestCheatsAreCaught(t *testing.T) {
	var calls atomic.Int64
	for name, c := range map[string]struct {
		defense defenses.Defense
		rule    error
		detail  string
	}{
		"peeks at the length": {defenses.Random{Overhead: 0.3}, defensetest.ErrPeeks, "differs after"},
		"peeks at the next gap": {editing(func(t *dataset.Trace) {
			slots := make([]int, t.Len())
			for i := 1; i < t.Len(); i++ {
				if t.Times[i]-t.Times[i-1] > 0.01 {
					slots[i] = 1
				}
			}
			*t = defenses.InsertOutgoing(*t, slots)
		}), defensetest.ErrPeeks, "differs after"},
		"drops a cell": {editing(func(t *dataset.Trace) {
			t.Directions, t.Times, t.Dummy = t.Directions[1:], t.Times[1:], nil
		}), defensetest.ErrInvalid, "real cells are left"},
		"reorders": {editing(func(t *dataset.Trace) {
			t.Directions[0], t.Directions[1] = t.Directions[1], t.Directions[0]
		}), defensetest.ErrInvalid, "out of order"},
		"sends early": {editing(func(t *dataset.Trace) { t.Times[0]-- }), defensetest.ErrInvalid, "leaves early"},
		"reads the label": {editing(func(t *dataset.Trace) {
			*t = defenses.InsertOutgoing(*t, []int{len(t.Site)})
		}), defensetest.ErrReadsLabel, "differs after"},
		"ignores the seed": {editing(func(t *dataset.Trace) {
			*t = defenses.InsertOutgoing(*t, []int{int(calls.Add(1))})
		}), defensetest.ErrUnrepeatable, "differs after"},
		"changes its input": {defenses.PerTrace("in place", func(t dataset.Trace, _ *rand.Rand) (dataset.Trace, error) {
			for i := range t.Times {
				t.Times[i]++
			}
			return t, nil
		}), defensetest.ErrChangesInput, "differs after"},
		"keeps a cell for ever": {simulated{client(func(e defenses.Event) defenses.Action {
			return defenses.Action{Send: max(e.Waiting-1, 0)}
		})}, defensetest.ErrInvalid, "never sent"},
		"pads for ever": {simulated{client(func(e defenses.Event) defenses.Action {
			return defenses.Action{Send: 1000, Wake: e.Now + 1}
		})}, defensetest.ErrInvalid, "padding does not end"},
		"reads the clock while untimed": {simulated{client(func(e defenses.Event) defenses.Action {
			return defenses.Action{Send: e.Waiting * (1 + int(e.Now)%2)}
		})}, defensetest.ErrReadsClock, "without its times"},
		"shares state between its ends": {simulated{telepathic()}, defensetest.ErrSharesState, "differs after"},
		"does not run its machines": {client(func(e defenses.Event) defenses.Action {
			return defenses.Action{Send: 2 * e.Waiting}
		}), defensetest.ErrNotSimulated, "differs after"},
	} {
		t.Run(name, func(t *testing.T) {
			err := defensetest.Check(t.Context(), c.defense, defensetest.Config{})
			require.ErrorIs(t, err, c.rule)
			require.ErrorContains(t, err, c.detail)
		})
	}
}

func TestHonestDefencesPass(t *testing.T) {
	require.NoError(t, defensetest.Check(t.Context(), defenses.None{}, defensetest.Config{}))
	doubling := simulated{client(func(e defenses.Event) defenses.Action { return defenses.Action{Send: 2 * e.Waiting} })}
	require.NoError(t, defensetest.Check(t.Context(), doubling, defensetest.Config{}))
	require.NoError(t, defensetest.Check(t.Context(), defenses.Random{Overhead: 0.3}, defensetest.Config{WholeTrace: true}))
}
