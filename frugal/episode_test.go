package frugal

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/reference"
)

func TestInsertionsReferToTheTraceBeforeTheStep(t *testing.T) {
	trace := dataset.Trace{Name: "n", Site: "s", Directions: []dataset.Direction{-1, -1, 1, -1}, Times: []float64{5, 6, 7, 8}}
	episode := newEpisode(trace, 1.25, nil)
	assert.Equal(t, Action{{0, 1}, {3, 2}}, episode.Apply(Action{{-4, 1}, {2, 0}, {3, 2}}))
	before := episode.Observed()
	assert.Equal(t, dataset.Trace{
		Name: "n", Site: "s", Directions: []dataset.Direction{1, -1, -1, 1, 1, 1, -1}, Times: []float64{5, 5, 6, 7, 7, 7, 8},
	}, before)
	assert.False(t, episode.Done())

	// The budget is spent on the most wanted insertions.
	assert.Equal(t, Action{{7, 1}, {2, 1}}, episode.Apply(Action{{99, 1}, {2, 3}, {0, 1}}))
	assert.True(t, episode.Done())
	assert.Equal(t, dataset.Trace{
		Name: "n", Site: "s",
		Directions: []dataset.Direction{1, -1, 1, -1, 1, 1, 1, -1, 1},
		Times:      []float64{5, 5, 5, 6, 7, 7, 7, 8, 8},
		Dummy:      []bool{true, false, true, false, false, true, true, false, true},
	}, episode.Trace())
	assert.Equal(t, []dataset.Direction{1, -1, -1, 1, 1, 1, -1}, before.Directions, "a later step changed an observation")
	assert.Equal(t, []dataset.Direction{-1, -1, 1, -1}, trace.Directions)
}

func TestNewEpisodeChecksItsInput(t *testing.T) {
	trace := dataset.Trace{Name: "n", Directions: make([]dataset.Direction, 10)}
	_, err := NewEpisode(trace, 0.3, nil)
	require.ErrorContains(t, err, `"n"`)
	_, err = NewEpisode(reference.Trace(0, 10), 30, nil)
	require.ErrorContains(t, err, "overhead")
	episode, err := NewEpisode(reference.Trace(0, 10), 0.3, nil)
	require.NoError(t, err)
	assert.Equal(t, 3, episode.Remaining())
}
