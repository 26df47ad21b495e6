package defenses_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

func TestInsertOutgoing(t *testing.T) {
	for name, c := range map[string]struct {
		in    dataset.Trace
		slots []int
		want  dataset.Trace
	}{
		"start, middle and end": {trace("OII", 5, 6, 7), []int{2, 0, 1, 1}, trace("ooOIoIo", 5, 5, 5, 6, 6, 7, 7)},
		"no times, few slots":   {trace("OII"), []int{0, 2}, trace("OooII")},
		"earlier marks":         {trace("OiI", 1, 2, 3), []int{0, 0, 1}, trace("OioI", 1, 2, 2, 3)},
		"nothing to add":        {trace("OI", 1, 2), nil, trace("OI", 1, 2)},
		"empty":                 {trace(""), []int{2}, trace("oo")},
		"empty with times":      {trace("", []float64{}...), []int{1}, trace("o", 0)},
		"slots out of range":    {trace("I"), []int{-3, 1, 1}, trace("Ioo")},
	} {
		assert.Equal(t, c.want, defenses.InsertOutgoing(c.in, c.slots), name)
	}
}

func TestInsertOutgoingLeavesItsInputAlone(t *testing.T) {
	whole := trace("OiII", 1, 2, 3, 4)
	prefix := dataset.Trace{Directions: whole.Directions[:2], Times: whole.Times[:2], Dummy: whole.Dummy[:2]}
	defenses.InsertOutgoing(prefix, []int{1, 0, 1})
	assert.Equal(t, trace("OiII", 1, 2, 3, 4), whole)
}
