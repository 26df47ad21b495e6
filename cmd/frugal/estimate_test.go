package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const featureFiles = "../../estimator/testdata/"

func estimateFiles(a, b string, more ...string) []string {
	return append([]string{"estimate", "--features", featureFiles + a, "--against", featureFiles + b}, more...)
}

func TestEstimateFromFeatureFiles(t *testing.T) {
	result := succeedJSON(t, estimateFiles("a.npz", "b.npz")...)
	assert.InDelta(t, 0.319809, result["ber"], 1e-6)
	assert.InDelta(t, 1.435369, result["mi_bits"], 1e-6)
	assert.Len(t, result["sites"], 6)
	assert.InDelta(t, 0.297830, succeedJSON(t, estimateFiles("a.npz", "b.npz", "--distance", "cosine")...)["ber"], 1e-6)
	assert.Regexp(t, `settled +no`, succeed(t, estimateFiles("a.npz", "b.npz")...))

	assert.Contains(t, fail(t, estimateFiles("a.npz", "names.npz")...), "5 features in "+featureFiles+"a.npz, but 1 in")
	assert.Contains(t, fail(t, estimateFiles("names.npz", "names.npz")...), `too few traces of site "a"`)
	assert.Contains(t, fail(t, estimateFiles("a.npz", "b.npz", "--base-rate", "0")...), "between 0 and 1")
}
