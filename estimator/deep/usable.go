package deep

import (
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
)

// LeftOut says which of the given traces take no part in an estimate.
type LeftOut struct {
	// FailedLoads counts those of under dataset.MinCells cells.
	FailedLoads int `json:"failed_loads"`
	// Sites are left out whole: most of their loads failed, or so many that they fell below MinTraces.
	Sites []string `json:"sites"`
}

// Usable returns the undefended traces without the failed loads. No attacker can name those, so they would flatter every
// defence. If most loads are that short, the pages are small and nothing has failed.
func Usable(traces dataset.Set) (dataset.Set, LeftOut, error) {
	left := LeftOut{Sites: []string{}}
	good := slices.DeleteFunc(slices.Clone(traces), dataset.Trace.Failed)
	if len(good) == len(traces) || 2*len(good) < len(traces) {
		return traces, left, nil
	}
	left.FailedLoads = len(traces) - len(good)
	before, after := traces.BySite(), good.BySite()
	lost := func(site string) bool {
		had, has := len(before[site]), len(after[site])
		return has < MinTraces && (had >= MinTraces || 2*has < had)
	}
	for _, site := range traces.Sites() {
		if lost(site) {
			left.Sites = append(left.Sites, site)
		}
	}
	if len(left.Sites) > 0 && len(before)-len(left.Sites) < 2 {
		site := left.Sites[0]
		return nil, left, fmt.Errorf("too few traces of site %q: %d of its %d loads failed, with under %d cells each",
			site, len(before[site])-len(after[site]), len(before[site]), dataset.MinCells)
	}
	return slices.DeleteFunc(good, func(t dataset.Trace) bool { return lost(t.Site) }), left, nil
}
