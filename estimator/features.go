package estimator

import (
	"errors"
	"fmt"
	"math"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/seed"
)

// maxWidth keeps the rounding error of a float32 dot product within its first-order bound.
const maxWidth = 1 << 20

// Features is a labelled set of vectors, one per trace.
type Features struct {
	// Name stands for the set in errors, such as the path of its file. It may be empty.
	Name string
	// Rows hold finite numbers, and are all of one width.
	Rows [][]float32
	// Labels has each row's site. Labels are matched by name.
	Labels []string
}

// check returns the largest magnitude among the values.
func (f Features) check() (largest float64, err error) {
	switch {
	case len(f.Rows) == 0:
		return 0, errors.New("it has no rows")
	case len(f.Rows) != len(f.Labels):
		return 0, fmt.Errorf("it has %d rows but %d labels", len(f.Rows), len(f.Labels))
	case len(f.Rows[0]) == 0 || len(f.Rows[0]) > maxWidth:
		return 0, fmt.Errorf("row 0 has %d features; want 1 to %d", len(f.Rows[0]), maxWidth)
	}
	const signBit, infinity = 1 << 31, 0x7f800000
	var top uint32 // without their signs, floats order as their bits do, with NaN last
	for i, row := range f.Rows {
		if len(row) != len(f.Rows[0]) {
			return 0, fmt.Errorf("row %d has %d features, but row 0 has %d", i, len(row), len(f.Rows[0]))
		}
		for j, value := range row {
			if top = max(top, math.Float32bits(value)&^signBit); top >= infinity {
				return 0, fmt.Errorf("row %d (site %q) has %v in column %d; features must be finite in float32", i, f.Labels[i], value, j)
			}
		}
	}
	return float64(math.Float32frombits(top)), nil
}

// sitesOf lists the labels of the sets in the order that package dataset uses.
func sitesOf(sets ...Features) []string {
	var labelled dataset.Set
	seen := make(map[string]bool)
	for _, set := range sets {
		for _, label := range set.Labels {
			if !seen[label] {
				seen[label], labelled = true, append(labelled, dataset.Trace{Site: label})
			}
		}
	}
	return labelled.Sites()
}

// bySite returns each site's rows in random order, so that its first rows are a fair sample.
func (f Features) bySite(sites []string, least int, seedNumber uint64) ([][][]float32, error) {
	named := make(map[string][][]float32)
	for i, label := range f.Labels {
		named[label] = append(named[label], f.Rows[i])
	}
	groups := make([][][]float32, len(sites))
	for c, site := range sites {
		rows := named[site]
		if len(rows) < least {
			return nil, fmt.Errorf("too few traces of site %q: it has %d, and needs at least %d", site, len(rows), least)
		}
		seed.New(seedNumber, "estimator "+site, 0).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		groups[c] = rows
	}
	return groups, nil
}
