package defenses_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// trace spells cells as letters: O and I are real outgoing and incoming cells, and o and i are dummies.
func trace(cells string, times ...float64) dataset.Trace {
	t := dataset.Trace{Name: "0-0", Site: "0", Times: times}
	for i, letter := range cells {
		direction := dataset.Incoming
		if letter == 'O' || letter == 'o' {
			direction = dataset.Outgoing
		}
		t.Directions = append(t.Directions, direction)
		if letter == 'o' || letter == 'i' {
			if t.Dummy == nil {
				t.Dummy = make([]bool, len(cells))
			}
			t.Dummy[i] = true
		}
	}
	return t
}

func open(tb testing.TB, spec string) defenses.Defense {
	tb.Helper()
	d, err := defenses.Builtin().Open(spec)
	require.NoError(tb, err)
	return d
}

// timesOf returns the times of the cells that the letters stand for in [trace].
func timesOf(t dataset.Trace, letters string) []float64 {
	var times []float64
	for i, letter := range spell(t) {
		if strings.ContainsRune(letters, letter) {
			times = append(times, t.Times[i])
		}
	}
	return times
}

// spell is the inverse of [trace].
func spell(t dataset.Trace) string {
	letters := make([]byte, t.Len())
	for i, direction := range t.Directions {
		letters[i] = 'I'
		if direction == dataset.Outgoing {
			letters[i] = 'O'
		}
		if t.Dummy != nil && t.Dummy[i] {
			letters[i] += 'a' - 'A'
		}
	}
	return string(letters)
}

// copies returns t under n names, so that each has its own draws.
func copies(t dataset.Trace, n int) dataset.Set {
	set := make(dataset.Set, n)
	for i := range set {
		set[i] = t
		set[i].Name = strconv.Itoa(i)
	}
	return set
}
