package dataset

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSitesAreInNaturalOrder(t *testing.T) {
	want := []string{"02", "2", "10", "99999999999999999999999", "a2", "a10", "z.example", Unmonitored}
	var set Set
	for _, site := range slices.Backward(want) {
		set = append(set, Trace{Name: "first", Site: site}, Trace{Name: "second", Site: site})
	}
	assert.Equal(t, want, set.Sites())
	assert.Equal(t, Set{{Name: "first", Site: "10"}, {Name: "second", Site: "10"}}, set.BySite()["10"])
}

func TestValidate(t *testing.T) {
	two := []Direction{1, -1}
	for want, bad := range map[string]Trace{
		"1 times for 2 cells":       {Directions: two, Times: []float64{0}},
		"1 dummy marks for 2 cells": {Directions: two, Dummy: []bool{true}},
		"cell 1 has direction 0":    {Directions: []Direction{1, 0}},
		"cell 1 has time NaN":       {Directions: two, Times: []float64{0, math.NaN()}},
		"cell 0 has time -Inf":      {Directions: two, Times: []float64{math.Inf(-1), 0}},
	} {
		bad.Name = "3-7"
		assert.ErrorContains(t, Set{{}, bad}.Validate(), `trace "3-7" (index 1): `+want)
	}
}

func TestSummary(t *testing.T) {
	set := Set{
		{Site: "a", Directions: slices.Repeat([]Direction{1, -1}, 25), Times: make([]float64, 50)},
		{Site: "a"},
		{Site: "b", Directions: []Direction{1, 1, -1}, Times: make([]float64, 3), Dummy: []bool{false, true, false}},
		{Site: Unmonitored}, {Site: Unmonitored, Directions: []Direction{-1}, Times: []float64{0}}, {Site: Unmonitored},
		{Site: Unmonitored, Directions: slices.Repeat([]Direction{-1}, 49), Times: make([]float64, 49)},
	}
	got, err := json.Marshal(set.Summary())
	require.NoError(t, err)
	assert.JSONEq(t, `{"traces": 7, "classes": 3, "cells": 103, "outgoing_cells": 27, "dummy_cells": 1, "failed_loads": 6,
		"unmonitored": 4, "has_times": true, "min_length": 0, "median_length": 1, "max_length": 50,
		"min_traces_per_site": 1, "max_traces_per_site": 2}`, string(got))

	set[0].Times = nil
	assert.False(t, set.Summary().HasTimes)
	assert.Zero(t, Set{}.Summary())
}
