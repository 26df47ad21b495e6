package frugal

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// Insertion puts Count outgoing dummies before cell At of the trace as it stands.
type Insertion struct{ At, Count int }

// Action is one step's insertions, the most wanted first. All their positions refer to the trace before the step.
type Action []Insertion

// Episode is one trace on its way to being defended. It ends when the budget is spent.
type Episode struct {
	original dataset.Trace
	// The artifact drops a cell from the end for each one inserted into a full input. We keep them all.
	directions []dataset.Direction
	added      []bool
	remaining  int
	random     *rand.Rand
}

// NewEpisode starts on a trace, with a budget of floor(overhead·cells). The agent draws from random when it acts on it.
func NewEpisode(trace dataset.Trace, overhead float64, random *rand.Rand) *Episode {
	budget := defenses.Budget(overhead, defenses.RealCells(trace))
	return &Episode{
		original:   trace,
		directions: append(make([]dataset.Direction, 0, trace.Len()+budget), trace.Directions...),
		added:      make([]bool, trace.Len(), trace.Len()+budget),
		remaining:  budget,
		random:     random,
	}
}

// Len returns the number of cells so far, dummies included.
func (e *Episode) Len() int { return len(e.directions) }

// Remaining returns the number of dummies still to insert.
func (e *Episode) Remaining() int { return e.remaining }

// Done reports whether the budget is spent. In the artifact it means that the classifier was fooled; we follow the paper.
func (e *Episode) Done() bool { return e.remaining == 0 }

// Apply carries out as much of the action as the budget allows, and returns that part.
// A position outside the trace counts as its nearest end.
func (e *Episode) Apply(action Action) Action {
	applied := make(Action, 0, len(action))
	for _, insertion := range action {
		if count := min(insertion.Count, e.remaining); count > 0 {
			applied = append(applied, Insertion{min(max(insertion.At, 0), e.Len()), count})
			e.remaining -= count
		}
	}
	// From the back, so that no insertion moves another's place, as it does in the artifact.
	backwards := slices.Clone(applied)
	slices.SortFunc(backwards, func(a, b Insertion) int { return cmp.Compare(b.At, a.At) })
	for _, insertion := range backwards {
		for range insertion.Count {
			e.directions = slices.Insert(e.directions, insertion.At, dataset.Outgoing)
			e.added = slices.Insert(e.added, insertion.At, true)
		}
	}
	return applied
}

// Trace returns the trace as it stands, with its dummies marked. Each has the time of the cell before it.
func (e *Episode) Trace() dataset.Trace {
	slots, cell := make([]int, e.original.Len()+1), 0
	for _, added := range e.added {
		if added {
			slots[cell]++
		} else {
			cell++
		}
	}
	return defenses.InsertOutgoing(e.original, slots)
}

// Observed returns a copy of what the agent and the classifier see of the trace as it stands: its directions and site.
func (e *Episode) Observed() dataset.Trace {
	observed := e.view()
	observed.Directions = slices.Clone(observed.Directions)
	return observed
}

// view is Observed without the copy. It is valid until the next Apply.
func (e *Episode) view() dataset.Trace {
	return dataset.Trace{Name: e.original.Name, Site: e.original.Site, Directions: e.directions}
}

// dummies returns the positions of the inserted cells. Inserting at each in turn repeats the episode so far.
func (e *Episode) dummies() (positions []int) {
	for position, added := range e.added {
		if added {
			positions = append(positions, position)
		}
	}
	return positions
}
