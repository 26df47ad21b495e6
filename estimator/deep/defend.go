package deep

import (
	"context"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/jobs"
)

// Defense says what was applied to the traces, and what it cost.
type Defense struct {
	Name string `json:"name"`
	// FittedSpec is as defenses.Fit returns it.
	FittedSpec string `json:"fitted_spec,omitempty"`
	defenses.Costs

	fitted defenses.Defense
}

// Defend returns the traces as [Estimate] measures them, for other estimators to measure too: it fits the defence to
// all of them, applies it and drops the dummy marks.
func Defend(ctx context.Context, defense defenses.Defense, traces dataset.Set, draw defenses.Draw) (dataset.Set, Defense, error) {
	if _, none := defense.(defenses.None); !none {
		if err := jobs.CheckNames(traces); err != nil {
			return nil, Defense{}, err
		}
	}
	fitted, spec, err := defenses.Fit(ctx, defense, traces, draw)
	if err != nil {
		return nil, Defense{}, err
	}
	defended, costs, err := defenses.Apply(ctx, fitted, traces, draw)
	if err != nil {
		return nil, Defense{}, err
	}
	observed := make(dataset.Set, len(defended))
	for i, trace := range defended {
		observed[i] = trace.Observed()
	}
	return observed, Defense{fitted.Name(), spec, costs, fitted}, nil
}
