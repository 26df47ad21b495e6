package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
)

func TestReplayWritesWhatAnObserverSees(t *testing.T) {
	data, out := folder(t, map[string]string{"0-0": "5\t1\n5.1\t-1\n5.1\t-1\n", "1-0": ""}), filepath.Join(t.TempDir(), "out")
	result := succeedJSON(t, "replay", "--data", data, "--defense", "none", "--latency", "0.01", "--out", out)
	assert.InDelta(t, 1.0/3, result["bandwidth_overhead"], 1e-9, "the frame that starts the load")
	assert.Contains(t, result["simulated"], "time_overhead")

	seen, err := dataset.Load(t.Context(), out)
	require.NoError(t, err)
	require.Len(t, seen, 2)
	assert.Equal(t, []dataset.Direction{1, 1, -1, -1}, seen[0].Directions)
	assert.Nil(t, seen[0].Dummy)
	assert.GreaterOrEqual(t, seen[0].Times[2], 5.1)

	assert.Contains(t, fail(t, "replay", "--data", data, "--defense", "none", "--out", out), "--force")
	assert.Contains(t, fail(t, "replay", "--data", data, "--defense", "random", "--out", out, "--force"), "cannot run on a connection")
}
