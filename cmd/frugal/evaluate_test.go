package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
)

// evaluation returns the start of a quick command line, and its data's folder.
func evaluation(t *testing.T, out string) (args []string, data string) {
	data = folder(t, nil)
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 3, Visits: 10, MeanCells: 150})
	require.NoError(t, dataset.WriteCellText(t.Context(), data, traces, dataset.WriteOptions{}))
	return []string{"evaluate", "--data", data, "--out", out, "--attack", "kfp:trees=10"}, data
}

func TestEvaluateListsTheSpecsInOrderAndResumes(t *testing.T) {
	out, defended := filepath.Join(t.TempDir(), "out"), filepath.Join(t.TempDir(), "defended")
	args, data := evaluation(t, out)
	succeed(t, "defend", "--data", data, "--defense", "dump:overhead=0.5", "--out", defended)
	args = append(args, "--defense", "traces:"+defended, "--defense", "random:overhead=0.2", "--propagate")

	assert.Contains(t, succeed(t, append(args, "--dry-run")...), "estimated time: ")
	assert.NoDirExists(t, out)
	assert.Equal(t, false, succeedJSON(t, append(args, "--shard", "2/2")...)["complete"])
	assert.NoFileExists(t, filepath.Join(out, "report.html"))

	printed := succeed(t, append(args, "--shard", "1/2", "--json")...)
	saved, err := os.ReadFile(filepath.Join(out, "results.json"))
	require.NoError(t, err)
	assert.JSONEq(t, printed, string(saved))
	assert.FileExists(t, filepath.Join(out, "report.html"))

	result := succeedJSON(t, args...)
	for i, want := range []struct {
		name     string
		overhead float64
	}{{"none", 0}, {"traces:" + defended, 0.5}, {"random:overhead=0.2", 0.2}} {
		entry := append([]any{result["control"]}, result["defenses"].([]any)...)[i].(map[string]any)
		assert.Equal(t, want.name, entry["name"])
		assert.InDelta(t, want.overhead, entry["bandwidth_overhead"], 0.01)
		assert.Greater(t, entry["accuracy"], 0.4)
	}

	var repeat []string
	for _, word := range result["command"].([]any)[1:] {
		repeat = append(repeat, word.(string))
	}
	assert.Equal(t, result, succeedJSON(t, repeat...))
	assert.NoDirExists(t, filepath.Join(out, "earlier"))
	assert.Contains(t, succeed(t, append(args, "--defense", "dump", "--dry-run")...), "9 are done, 1 train and 2 only test")
}

func TestEvaluateSparesOtherFiles(t *testing.T) {
	out := folder(t, map[string]string{"report.html": "mine"})
	args, data := evaluation(t, out)
	args = append(args, "--defense", "none")
	assert.Contains(t, fail(t, args...), "holds other files")
	assert.Contains(t, fail(t, append(args, "--out", filepath.Join(data, "out"), "--force")...), "lies in the input")
	assert.Contains(t, fail(t, append(args, "--shard", "1/2x")...), "such as 1/4")
	assert.Equal(t, map[string]string{"report.html": "mine"}, contents(t, out))
	assert.Contains(t, succeed(t, append(args, "--force")...), "With no defence, an attacker")
}
