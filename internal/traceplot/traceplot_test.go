package traceplot

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
)

func TestPlotsOfASetShareTheirAxes(t *testing.T) {
	burst := dataset.Trace{Directions: slices.Repeat([]dataset.Direction{-1}, 90), Times: append(make([]float64, 89), 2)}
	slow := dataset.Trace{Directions: []dataset.Direction{1, 1, -1}, Times: []float64{5, 5, 65}}
	untimed := dataset.Trace{Directions: slices.Repeat([]dataset.Direction{1}, 900)}
	// ticks returns the numbers on the axes, with their places.
	ticks := func(trace dataset.Trace, others ...dataset.Trace) []string {
		var svg strings.Builder
		require.NoError(t, Write(&svg, "svg", trace, "cells", others...))
		return regexp.MustCompile(`<text[^>]*>-?[0-9.]+</text>`).FindAllString(svg.String(), -1)
	}
	assert.NotEqual(t, ticks(burst), ticks(slow))
	assert.Equal(t, ticks(burst, burst, slow, untimed, dataset.Trace{}), ticks(slow, burst, slow))
	assert.Equal(t, ticks(untimed), ticks(untimed, burst, dataset.Trace{}), "positions cannot share an axis with seconds")
}
