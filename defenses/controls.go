package defenses

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
)

// None leaves traces as they are. It is [Live], so that a transport can run without a defence.
type None struct{}

// Name returns "none".
func (None) Name() string { return "none" }

// Traits implements [Live].
func (None) Traits() Traits { return Traits{Untimed: true} }

// Client implements [Live].
func (None) Client(string, *rand.Rand) Machine { return Forward{} }

// Bridge implements [Live].
func (None) Bridge(*rand.Rand) Machine { return Forward{} }

// Defend implements [Defense].
func (None) Defend(ctx context.Context, traces dataset.Set, _ Draw) (dataset.Set, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return slices.Clone(traces), nil
}

// Random spends the whole budget on outgoing dummies, each at its own uniformly random place.
// A learned policy that does no better has learned nothing about where to put them.
type Random struct {
	// Overhead is the number of dummies per real cell.
	Overhead float64
}

// Name returns "random".
func (Random) Name() string { return "random" }

// Defend implements [Defense].
func (r Random) Defend(ctx context.Context, traces dataset.Set, draw Draw) (dataset.Set, error) {
	return spend(ctx, traces, draw, r.Overhead, func(cells, budget int, rng *rand.Rand) []int {
		slots := make([]int, cells+1)
		for range budget {
			slots[rng.IntN(len(slots))]++
		}
		return slots
	})
}

// Dump spends the whole budget on outgoing dummies before the first cell.
// It hides nothing, so it shows how much of a fall in accuracy comes from merely shifting the trace.
type Dump struct {
	// Overhead is the number of dummies per real cell.
	Overhead float64
}

// Name returns "dump".
func (Dump) Name() string { return "dump" }

// Defend implements [Defense].
func (d Dump) Defend(ctx context.Context, traces dataset.Set, draw Draw) (dataset.Set, error) {
	return spend(ctx, traces, draw, d.Overhead, func(_, budget int, _ *rand.Rand) []int { return []int{budget} })
}

// placement divides a budget among the slots of a trace with that many cells.
type placement func(cells, budget int, rng *rand.Rand) (slots []int)

func spend(ctx context.Context, traces dataset.Set, draw Draw, overhead float64, place placement) (dataset.Set, error) {
	if err := CheckOverhead(overhead); err != nil {
		return nil, err
	}
	return perTrace{defend: func(t dataset.Trace, rng *rand.Rand) (dataset.Trace, error) {
		return InsertOutgoing(t, place(t.Len(), Budget(overhead, RealCells(t)), rng)), nil
	}}.Defend(ctx, traces, draw)
}
