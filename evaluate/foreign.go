package evaluate

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/jobs"
	"github.com/frugal-wf/frugal/internal/numeric"
)

const foreignPrefix = "traces:"

// foreign holds traces that another tool has defended.
type foreign struct {
	// byName has one for each original, with that one's name and site, and with no dummy marks.
	byName map[string]dataset.Trace
	marks  map[string][]bool
	timed  bool
}

// stem drops the suffix of a cell text file, which tools add and remove as they like.
func stem(name string) string {
	for _, suffix := range []string{".cell", ".txt", ".csv", ".tsv"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

func (p *Plan) openForeign(ctx context.Context, path string) (func(*repeat) (candidate, error), error) {
	loaded, err := dataset.Load(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("defended traces: %w", err)
	}
	f, err := newForeign(slices.Concat(p.cfg.Data, p.cfg.Test), loaded)
	if err != nil {
		return nil, fmt.Errorf("%s%s: %w", foreignPrefix, path, err)
	}
	c := ready(defenses.None{}, key(jobs.Digest(loaded)))
	c.foreign = f
	return func(*repeat) (candidate, error) { return c, nil }, nil
}

func newForeign(originals, defended dataset.Set) (*foreign, error) {
	byStem := make(map[string]dataset.Trace, len(defended))
	for _, t := range defended {
		if twin, taken := byStem[stem(t.Name)]; taken {
			return nil, fmt.Errorf("%q and %q could both be the defended form of one trace", twin.Name, t.Name)
		}
		byStem[stem(t.Name)] = t
	}
	f := &foreign{byName: map[string]dataset.Trace{}, marks: map[string][]bool{}}
	var missing []string
	matched := map[string]bool{}
	for _, original := range originals {
		name := stem(original.Name)
		if matched[name] {
			return nil, fmt.Errorf("two of the original traces are named %q, so names cannot match them to defended ones", name)
		}
		matched[name] = true
		t, found := byStem[name]
		if !found && !original.Failed() { // tools often skip a failed load, which then stays as it is
			missing = append(missing, original.Name)
		} else if !found {
			t = original
		}
		f.marks[original.Name] = t.Dummy
		f.byName[original.Name] = dataset.Trace{Name: original.Name, Site: original.Site, Directions: t.Directions, Times: t.Times}
	}
	if missing != nil {
		return nil, fmt.Errorf("%d of the %d traces have no defended trace of the same name, such as %q", len(missing), len(originals), missing[0])
	}
	f.timed = f.counterparts(originals).Summary().HasTimes
	return f, nil
}

func (f *foreign) counterparts(traces dataset.Set) dataset.Set {
	defended := make(dataset.Set, len(traces))
	for i, t := range traces {
		defended[i] = f.byName[t.Name]
	}
	return defended
}

// measure works out the costs, and returns those of the defended traces whose dummies it could mark.
func (f *foreign) measure(originals dataset.Set) (m measurement, marked dataset.Set) {
	var realCells, added int
	var loadSeconds, extraSeconds, delaySeconds float64
	traced := true
	for _, original := range originals {
		t := f.byName[original.Name]
		realCells, added = realCells+defenses.RealCells(original), added+t.Len()-original.Len()
		if before, after := (dataset.Set{original}).Summary(), (dataset.Set{t}).Summary(); after.OutgoingCells < before.OutgoingCells ||
			after.Cells-after.OutgoingCells < before.Cells-before.OutgoingCells {
			m.Shortened++
		}
		t.Dummy = f.marks[original.Name]
		if real, ok := findRealCells(original, t); ok {
			t.Dummy, delaySeconds = real.dummy, delaySeconds+real.delay
			loadSeconds, extraSeconds = loadSeconds+real.load, extraSeconds+real.extra
		} else if original.Len() > 0 {
			traced = false
		}
		if t.Dummy != nil {
			marked = append(marked, t)
		}
	}
	m.BandwidthOverhead = numeric.Ratio(added, realCells)
	if traced {
		m.TimeOverhead, m.MeanDelaySeconds = new(numeric.Ratio(extraSeconds, loadSeconds)), new(numeric.Ratio(delaySeconds, float64(realCells)))
	}
	return m, marked
}

// realCells says where an original's cells are in its defended form, and how many seconds they lost.
type realCells struct {
	dummy              []bool
	load, extra, delay float64
}

// findRealCells takes each real cell to be the first free one of its direction that is not early, nor marked as a
// dummy. That is exact for a defence that never pads while a cell waits, and otherwise the least delay possible.
func findRealCells(original, defended dataset.Trace) (found realCells, ok bool) {
	const rounding = 1e-3 // tools write few decimals
	if len(original.Times) == 0 || len(defended.Times) == 0 {
		return found, false
	}
	start, end := slices.Min(original.Times), slices.Max(original.Times)
	// Some tools keep the recording's clock, and others count from the first cell.
	shift := 0.0
	if slices.Min(defended.Times) < start-rounding {
		shift = start
	}
	found = realCells{dummy: slices.Repeat([]bool{true}, defended.Len()), load: end - start}
	next := map[dataset.Direction]int{}
	for i, direction := range original.Directions {
		was, j := original.Times[i], next[direction]
		for j < defended.Len() && (defended.Directions[j] != direction || defended.Times[j]+shift < was-rounding || defended.Dummy != nil && defended.Dummy[j]) {
			j++
		}
		if j == defended.Len() {
			return found, false
		}
		found.dummy[j], next[direction] = false, j+1
		if is := defended.Times[j] + shift; math.Abs(is-was) > rounding {
			found.delay, found.extra = found.delay+is-was, max(found.extra, is-end)
		}
	}
	return found, true
}
