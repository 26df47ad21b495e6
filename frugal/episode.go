package frugal

import (
	"cmp"
	"errors"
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
	// The trace so far is directions[remaining:]. It grows towards the front, where the agent acts, so that a step costs
	// the same however long the trace is. The artifact drops a cell for each one added to a full input; we keep them all.
	directions []dataset.Direction
	added      []bool
	remaining  int
	random     *rand.Rand
}

// NewEpisode starts on a trace, with a budget of floor(overhead·cells). When the agent acts on it, it draws from random
// or, if that is nil, from a stream that depends on the trace's name alone.
func NewEpisode(trace dataset.Trace, overhead float64, random *rand.Rand) (*Episode, error) {
	if err := errors.Join(defenses.CheckOverhead(overhead), dataset.Set{trace}.Validate()); err != nil {
		return nil, err
	}
	return newEpisode(trace, overhead, random), nil
}

func newEpisode(trace dataset.Trace, overhead float64, random *rand.Rand) *Episode {
	if random == nil {
		random = defenses.Draw{}.Rand(trace)
	}
	budget := defenses.Budget(overhead, defenses.RealCells(trace))
	e := &Episode{original: trace, remaining: budget, random: random}
	e.directions, e.added = make([]dataset.Direction, budget+trace.Len()), make([]bool, budget+trace.Len())
	copy(e.directions[budget:], trace.Directions)
	return e
}

// Len returns the number of cells so far, dummies included.
func (e *Episode) Len() int { return len(e.directions) - e.remaining }

// Remaining returns the number of dummies still to insert.
func (e *Episode) Remaining() int { return e.remaining }

// Done reports whether the budget is spent. In the artifact it means that the classifier was fooled; we follow the paper.
func (e *Episode) Done() bool { return e.remaining == 0 }

// Apply carries out as much of the action as the budget allows, and returns that part.
// A position outside the trace counts as its nearest end.
func (e *Episode) Apply(action Action) Action {
	applied, left := make(Action, 0, len(action)), e.remaining
	for _, insertion := range action {
		if count := min(insertion.Count, left); count > 0 {
			applied = append(applied, Insertion{min(max(insertion.At, 0), e.Len()), count})
			left -= count
		}
	}
	// From the back, so that no insertion moves another's place, as it does in the artifact.
	backwards := slices.Clone(applied)
	slices.SortFunc(backwards, func(a, b Insertion) int { return cmp.Compare(b.At, a.At) })
	for _, insertion := range backwards {
		e.remaining -= insertion.Count
		insertion.into(e.directions[e.remaining:], e.added[e.remaining:])
	}
	return applied
}

// into carries out the insertion on a trace that has Count free places before it.
func (i Insertion) into(directions []dataset.Direction, added []bool) {
	copy(directions[:i.At], directions[i.Count:])
	copy(added[:i.At], added[i.Count:])
	for place := i.At; place < i.At+i.Count; place++ {
		directions[place], added[place] = dataset.Outgoing, true
	}
}

// Trace returns the trace as it stands, with its dummies marked. Each has the time of the cell before it.
func (e *Episode) Trace() dataset.Trace {
	slots, cell := make([]int, e.original.Len()+1), 0
	for _, added := range e.added[e.remaining:] {
		if added {
			slots[cell]++
		} else {
			cell++
		}
	}
	return defenses.InsertOutgoing(e.original, slots)
}

// Observed returns a copy of what the agent and the classifier see of the trace as it stands: all but the dummy marks.
func (e *Episode) Observed() dataset.Trace { return e.observe(e.Len(), true) }

// observe is Observed, up to the given number of cells. It is quicker without the times.
func (e *Episode) observe(cells int, withTimes bool) dataset.Trace {
	if withTimes && e.original.Times != nil {
		whole := e.Trace()
		cells = min(cells, whole.Len())
		return dataset.Trace{Name: whole.Name, Site: whole.Site, Directions: whole.Directions[:cells], Times: whole.Times[:cells]}
	}
	observed := e.view()
	observed.Directions = slices.Clone(observed.Directions[:min(cells, e.Len())])
	return observed
}

// view is Observed without the copy and the times. It is valid until the next Apply.
func (e *Episode) view() dataset.Trace {
	return dataset.Trace{Name: e.original.Name, Site: e.original.Site, Directions: e.directions[e.remaining:]}
}

// dummies returns the positions of the inserted cells. Inserting at each in turn repeats the episode so far.
func (e *Episode) dummies() (positions []int) {
	for position, added := range e.added[e.remaining:] {
		if added {
			positions = append(positions, position)
		}
	}
	return positions
}
