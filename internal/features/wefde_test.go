package features

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCUMULByHand(t *testing.T) {
	f := CUMUL(smallTrace())
	require.Len(t, f, 104)
	assert.Equal(t, []float32{3, 2, 1536, 1024}, f[:4])
	// Half a cell, one cell, three cells and all five.
	assert.Equal(t, []float32{-256, -512, 512, 512}, []float32{f[4+9], f[4+19], f[4+59], f[4+99]})
}

func TestWeFDEByHand(t *testing.T) {
	starts := map[string][]float32{
		"counts":                 {5, 2, 3, 40, 60, 0, 0, 0, 40, 60, 2560, 1024, 1536},
		"times":                  {2.5, 1},
		"ngrams":                 {1, 1, 2, 0, 0, 1, 1, 0, 1},
		"positions":              {0, 3, 0},
		"intervals":              {3, 0},
		"interval-counts":        {0, 0, 1, 0},
		"merged-interval-counts": {0, 0, 1, 0},
		"distribution":           {2, 0},
		"bursts":                 {1, 1, 2, 0, 0, 0, 1, 1, 0, 0, 0},
		"ends":                   {1, -1, -1, 1, -1, 0},
		"per-second":             {3, 1, 0, 1, 0},
		"cumul":                  {3, 2, 1536, 1024, 0},
	}
	f := WeFDE(smallTrace())
	require.Len(t, f, 3043)
	for _, group := range WeFDEGroups() {
		want := starts[group.Name]
		assert.Equal(t, want, f[:len(want)], group.Name)
		f = f[group.Size:]
	}
	assert.Empty(t, f)
}

func TestWeFDEAndCUMULAreAlwaysFinite(t *testing.T) {
	for name, trace := range oddTraces() {
		f := append(WeFDE(trace), CUMUL(trace)...)
		assert.Len(t, f, 3043+104, name)
		assert.Equal(t, -1, slices.IndexFunc(f, notFinite), name)
	}
}
