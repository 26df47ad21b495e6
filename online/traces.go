package online

import (
	"fmt"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// CheckTimed returns an error unless the traces are valid and have times, as the training of duplex, Palette and Surakav needs.
func CheckTimed(traces dataset.Set) error {
	for _, t := range traces {
		if t.Len() > 0 && t.Times == nil {
			return fmt.Errorf("trace %q: %w", t.Name, defenses.ErrNeedsTimes)
		}
	}
	return traces.Validate()
}
