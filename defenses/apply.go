package defenses

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/frugal-wf/frugal/dataset"
)

// Apply runs d on traces, then checks the results and works out their costs with [Measure].
func Apply(ctx context.Context, d Defense, traces dataset.Set, draw Draw) (dataset.Set, Costs, error) {
	if d == nil {
		return nil, Costs{}, errors.New("no defence was given")
	}
	if err := cmp.Or(draw.Link.Check(), traces.Validate()); err != nil {
		return nil, Costs{}, err
	}
	defended, err := d.Defend(ctx, traces, draw)
	if err != nil {
		return nil, Costs{}, fmt.Errorf("defence %s: %w", d.Name(), err)
	}
	costs, err := measure(ctx, traces, defended, draw.Threads)
	switch {
	case ctx.Err() != nil:
		return nil, Costs{}, ctx.Err()
	case err != nil:
		return nil, Costs{}, fmt.Errorf("defence %s gave an invalid result: %w", d.Name(), err)
	case draw.Link.Propagate && costs.MeanDelaySeconds > 0 && TraitsOf(d).WholeTrace:
		return nil, Costs{}, fmt.Errorf("defence %s delays cells but is not live, so its delays cannot be propagated", d.Name())
	}
	return defended, costs, nil
}
