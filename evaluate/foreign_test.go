package evaluate

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// written returns the spec of a folder that holds the traces, each changed as another tool might have.
func written(t *testing.T, traces dataset.Set, change func(*dataset.Trace)) string {
	traces = slices.Clone(traces)
	for i := range traces {
		traces[i].Times = slices.Clone(traces[i].Times)
		change(&traces[i])
	}
	dir := t.TempDir()
	require.NoError(t, dataset.WriteCellText(t.Context(), dir, traces, dataset.WriteOptions{}))
	return foreignPrefix + dir
}

func TestAnotherToolsTracesCostWhatOursDo(t *testing.T) {
	cfg := quick(t, "tamaraw:l=20")
	cfg.Data = sized(4, 15, 20)
	for _, trace := range cfg.Data {
		start := trace.Times[0]
		for i := range trace.Times {
			trace.Times[i] = 1000 + math.Round(100*(trace.Times[i]-start))/100
		}
	}
	tamaraw, err := defenses.Builtin().Open(cfg.Defenses[0])
	require.NoError(t, err)
	defended, _, err := defenses.Apply(t.Context(), tamaraw, cfg.Data, defenses.Draw{})
	require.NoError(t, err)
	cfg.Defenses = append(cfg.Defenses, written(t, defended, func(t *dataset.Trace) {
		t.Name += ".cell"
		for i := range t.Times {
			t.Times[i] = math.Round(1e4*(t.Times[i]-1000)) / 1e4
		}
	}))
	r := mustRun(t, cfg)
	ours, theirs := r.Defenses[0], r.Defenses[1]
	assert.Equal(t, ours.Attacks[0].Retrained, theirs.Attacks[0].Retrained)
	assert.Equal(t, ours.BandwidthOverhead, theirs.BandwidthOverhead)
	assert.Positive(t, *ours.MeanDelaySeconds)
	assert.InDelta(t, *ours.MeanDelaySeconds, *theirs.MeanDelaySeconds, 1e-3)
	assert.InDelta(t, *ours.TimeOverhead, *theirs.TimeOverhead, 1e-3)
	assert.NotNil(t, theirs.Dummies)
	assert.Equal(t, "unknown", theirs.Told)
	assert.NotEmpty(t, noticeOf(r, ForeignTraces))
}

func TestAnotherToolsTracesThatLackSomething(t *testing.T) {
	cfg := quick(t)
	cfg.Data, cfg.Attacks = sized(4, 10, 20), []string{forest}
	cfg.Defenses = []string{written(t, cfg.Data, func(t *dataset.Trace) { t.Directions, t.Times = t.Directions[:55], nil })}
	r := mustRun(t, cfg)
	e := r.Defenses[0]
	assert.Nil(t, e.MeanDelaySeconds, "an unknown cost is not a cost of zero")
	assert.Contains(t, noticeOf(r, CellsLost), "(8)")
	require.Len(t, e.Attacks, 1, "the forest needs times")
	assert.Nil(t, e.Attacks[0].Fixed)

	cfg.Defenses = []string{written(t, cfg.Data[1:], func(*dataset.Trace) {})}
	_, err := NewPlan(t.Context(), cfg)
	assert.ErrorContains(t, err, `1 of the 40 traces have no defended trace of the same name, such as "0-0"`)
}
