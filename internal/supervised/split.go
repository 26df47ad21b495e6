package supervised

import (
	"errors"
	"fmt"

	"github.com/frugal-wf/frugal/dataset"
)

// MaxSites bounds a network's last layer and its logits. The largest public sets have a few thousand.
const MaxSites = 100_000

// Split checks that there is something to learn from traces, and holds out the given share for validation.
func Split(traces dataset.Set, share float64, seed uint64) (training, validation dataset.Set, err error) {
	if err := traces.Validate(); err != nil {
		return nil, nil, err
	}
	switch sites := traces.Sites(); {
	case len(sites) == 0:
		return nil, nil, errors.New("there are no traces to train on")
	case len(sites) == 1:
		return nil, nil, fmt.Errorf("all %d traces are of one class, %q; training needs at least two sites", len(traces), sites[0])
	case len(sites) > MaxSites:
		return nil, nil, fmt.Errorf("the traces are of %d sites; the limit is %d", len(sites), MaxSites)
	case share == 0:
		return traces, nil, nil
	}
	parts, err := traces.Split(seed, 1-share, share)
	if err != nil {
		return nil, nil, err
	}
	return parts[0], parts[1], nil
}

// RequireTimes returns an error, to follow the name of what needs them, if a trace has cells but no times.
func RequireTimes(traces dataset.Set) error {
	for _, t := range traces {
		if t.Times == nil && t.Len() > 0 {
			return fmt.Errorf("reads the cells' times, and trace %q has only directions", t.Name)
		}
	}
	return nil
}
