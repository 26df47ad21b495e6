package dataset

import (
	"hash/maphash"
	"maps"
	"slices"
)

// Summary describes a set in numbers.
type Summary struct {
	Traces int `json:"traces"`
	// Classes counts the labels. All unmonitored traces together are one class.
	Classes int `json:"classes"`
	// Cells and OutgoingCells include dummies.
	Cells         int `json:"cells"`
	OutgoingCells int `json:"outgoing_cells"`
	// DummyCells counts the cells that are marked as dummies.
	DummyCells int `json:"dummy_cells"`
	// FailedLoads counts the traces with fewer than MinCells cells.
	FailedLoads int `json:"failed_loads"`
	// Unmonitored counts the traces of no monitored site.
	Unmonitored int `json:"unmonitored"`
	// HasTimes is true when the set has cells and each of them has a time.
	HasTimes bool `json:"has_times"`
	// The lengths are in cells. Of two middle lengths, the median is the lower.
	MinLength    int `json:"min_length"`
	MedianLength int `json:"median_length"`
	MaxLength    int `json:"max_length"`
	// MinPerSite and MaxPerSite are the traces of the smallest and the largest monitored site.
	MinPerSite int `json:"min_traces_per_site"`
	MaxPerSite int `json:"max_traces_per_site"`
}

// Summary counts what the set holds.
func (s Set) Summary() Summary {
	if len(s) == 0 {
		return Summary{}
	}
	sizes := s.siteSizes()
	sum := Summary{Traces: len(s), Classes: len(sizes), Unmonitored: sizes[Unmonitored]}
	lengths := make([]int, len(s))
	timedCells := 0
	for i, t := range s {
		lengths[i] = t.Len()
		sum.Cells += t.Len()
		sum.OutgoingCells += t.outgoing()
		sum.DummyCells += count(t.Dummy, true)
		timedCells += len(t.Times)
		if t.Failed() {
			sum.FailedLoads++
		}
	}
	sum.HasTimes = sum.Cells > 0 && timedCells == sum.Cells

	slices.Sort(lengths)
	sum.MinLength, sum.MedianLength, sum.MaxLength = lengths[0], lengths[(len(s)-1)/2], lengths[len(s)-1]

	delete(sizes, Unmonitored)
	delete(sizes, "") // traces without labels
	if perSite := slices.Sorted(maps.Values(sizes)); len(perSite) > 0 {
		sum.MinPerSite, sum.MaxPerSite = perSite[0], perSite[len(perSite)-1]
	}
	return sum
}

// Duplicates counts the loads that repeat an earlier one cell for cell, times included, whatever their labels.
// Failed loads are left out, since they are often alike.
func (s Set) Duplicates() int {
	// Equal traces are rare, so the times are hashed only where the directions agree.
	alike := make(map[uint64][]Trace)
	seed := maphash.MakeSeed()
	for _, t := range s {
		if !t.Failed() {
			key := maphash.Bytes(seed, asBytes(t.Directions))
			alike[key] = append(alike[key], t)
		}
	}
	duplicates := 0
	for _, traces := range alike {
		if len(traces) > 1 {
			distinct := make(map[uint64]bool)
			for _, t := range traces {
				distinct[maphash.Bytes(seed, asBytes(t.Times))] = true
			}
			duplicates += len(traces) - len(distinct)
		}
	}
	return duplicates
}

func count[T comparable](values []T, want T) int {
	n := 0
	for _, v := range values {
		if v == want {
			n++
		}
	}
	return n
}
