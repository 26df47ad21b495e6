package defenses_test

import "github.com/frugal-wf/frugal/dataset"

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
