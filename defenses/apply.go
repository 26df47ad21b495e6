package defenses

import (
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
	if err := traces.Validate(); err != nil {
		return nil, Costs{}, err
	}
	defended, err := d.Defend(ctx, traces, draw)
	if err != nil {
		return nil, Costs{}, fmt.Errorf("defence %s: %w", d.Name(), err)
	}
	costs, err := Measure(traces, defended)
	if err != nil {
		return nil, Costs{}, fmt.Errorf("defence %s gave an invalid result: %w", d.Name(), err)
	}
	return defended, costs, nil
}
