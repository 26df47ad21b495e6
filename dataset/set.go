package dataset

import (
	"fmt"
	"maps"
	"slices"

	"github.com/frugal-wf/frugal/internal/numeric"
)

// Set is a list of labelled traces.
type Set []Trace

// Sites returns the distinct labels in natural order: numbers by value, and Unmonitored last.
func (s Set) Sites() []string {
	return slices.SortedFunc(maps.Keys(s.siteSizes()), compareSites)
}

// siteSizes counts the traces of each site.
func (s Set) siteSizes() map[string]int {
	sizes := make(map[string]int)
	for _, t := range s {
		sizes[t.Site]++
	}
	return sizes
}

// BySite groups the traces by label, keeping their order.
func (s Set) BySite() map[string]Set {
	groups := make(map[string]Set)
	for _, t := range s {
		groups[t.Site] = append(groups[t.Site], t)
	}
	return groups
}

// Validate reports the first trace whose slices differ in length, or that has a direction other than ±1
// or a time that is not finite. Sets from Load and Synthetic are always valid.
func (s Set) Validate() error {
	for i, t := range s {
		if err := t.validate(); err != nil {
			return fmt.Errorf("trace %q (index %d): %w", t.Name, i, err)
		}
	}
	return nil
}

func (t Trace) validate() error {
	if t.Times != nil && len(t.Times) != t.Len() {
		return fmt.Errorf("%d times for %d cells", len(t.Times), t.Len())
	}
	if t.Dummy != nil && len(t.Dummy) != t.Len() {
		return fmt.Errorf("%d dummy marks for %d cells", len(t.Dummy), t.Len())
	}
	for i, d := range t.Directions {
		if d != Outgoing && d != Incoming {
			return fmt.Errorf("cell %d has direction %d, want +1 or -1", i, d)
		}
	}
	for i, seconds := range t.Times {
		if !numeric.Finite(seconds) {
			return fmt.Errorf("cell %d has time %v, want a finite number", i, seconds)
		}
	}
	return nil
}
