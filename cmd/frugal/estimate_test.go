package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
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

func TestEstimateFromTraces(t *testing.T) {
	data := filepath.Join(t.TempDir(), "traces")
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 2, Visits: 60, MeanCells: 150})
	require.NoError(t, dataset.WriteCellText(t.Context(), data, traces, dataset.WriteOptions{}))
	args := func(more ...string) []string {
		return append([]string{"estimate", "--data", data, "--threads", "1"}, more...)
	}

	learned := args("--embedding", "kfp", "--defense", "random:overhead=0.5", "--folds", "2", "--work", t.TempDir())
	result := succeedJSON(t, learned...)
	assert.LessOrEqual(t, result["ber"], result["attack_error"])
	assert.Greater(t, result["mi_bits"], 0.5)
	assert.InDelta(t, 0.5, result["defense"].(map[string]any)["bandwidth_overhead"], 0.01)
	assert.Equal(t, result, succeedJSON(t, learned...), "even the seconds, since it resumes")
	assert.Contains(t, succeed(t, learned...), "retrained attack's error")

	assert.Less(t, succeedJSON(t, args("--method", "wfes")...)["ber"], 0.25)
	assert.Len(t, succeedJSON(t, args("--method", "wefde")...)["ranking"], 3043)

	assert.Contains(t, fail(t, args("--method", "wfes", "--folds", "1")...), "--folds does not go with")
	assert.Contains(t, fail(t, estimateFiles("a.npz", "b.npz", "--defense", "front")...), "--defense does not go with --features")
	assert.Contains(t, fail(t, "estimate", "--features", "a.npz"), "both --features and --against")
	assert.Contains(t, fail(t, "estimate", "--data", folder(t, tinySet)), `too few traces of site "0"`)
}
