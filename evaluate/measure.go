package evaluate

import (
	"cmp"
	"context"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// Costs are defenses.Costs on the test traces. The two of time are nil if the traces cannot show them.
type Costs struct {
	BandwidthOverhead float64  `json:"bandwidth_overhead"`
	TimeOverhead      *float64 `json:"time_overhead"`
	MeanDelaySeconds  *float64 `json:"mean_delay_seconds"`
}

// placementParts is the number of equal parts of a load's real cells that [Placement] counts in.
const placementParts = 20

// Placement says where the dummies fall, as shares of them all. Each list has an entry for each twentieth of a load's
// real cells, and a last one for the dummies after the last real cell.
type Placement struct {
	Outgoing []float64 `json:"outgoing"`
	Incoming []float64 `json:"incoming"`
}

// measurement is what a defence does to the test traces.
type measurement struct {
	Costs
	// Traits is nil for another tool's traces, and Shortened counts those of them that have lost cells.
	Traits    *defenses.Traits `json:"traits"`
	Shortened int              `json:"shortened"`
	Dummies   *Placement       `json:"dummies"`
	// Example is the defended form of the test trace of median length.
	Example dataset.Trace `json:"example"`
}

func (r *run) measure(ctx context.Context, d defenses.Defense) (m measurement, err error) {
	test := r.repeat.test.Set
	example := slices.SortedStableFunc(slices.Values(test), func(a, b dataset.Trace) int { return cmp.Compare(a.Len(), b.Len()) })[len(test)/2]
	var marked dataset.Set
	if r.foreign != nil {
		m, marked = r.foreign.measure(test)
		m.Example = r.foreign.byName[example.Name]
	} else {
		var costs defenses.Costs
		if marked, costs, err = defenses.Apply(ctx, d, test, r.plan.draw(r.repeat, testCopy)); err != nil {
			return m, err
		}
		m.BandwidthOverhead, m.Traits = costs.BandwidthOverhead, new(defenses.TraitsOf(d))
		if r.plan.timed {
			m.TimeOverhead, m.MeanDelaySeconds = &costs.TimeOverhead, &costs.MeanDelaySeconds
		}
	}
	if i := slices.IndexFunc(marked, func(t dataset.Trace) bool { return t.Name == example.Name }); i >= 0 {
		m.Example = marked[i]
	}
	m.Dummies = placementOf(marked)
	return m, nil
}

// placementOf returns nil if there are no dummies.
func placementOf(traces dataset.Set) *Placement {
	total := float64(traces.Summary().DummyCells)
	if total == 0 {
		return nil
	}
	p := Placement{make([]float64, placementParts+1), make([]float64, placementParts+1)}
	for _, t := range traces {
		seen, real := 0, max(defenses.RealCells(t), 1)
		for i, dummy := range t.Dummy {
			switch part := seen * placementParts / real; {
			case !dummy:
				seen++
			case t.Directions[i] == dataset.Outgoing:
				p.Outgoing[part]++
			default:
				p.Incoming[part]++
			}
		}
	}
	for part := range p.Outgoing {
		p.Outgoing[part] /= total
		p.Incoming[part] /= total
	}
	return &p
}
