package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/reference"
)

func TestAttackTrainThenTest(t *testing.T) {
	data, dir := syntheticFolder(t), t.TempDir()
	train := func(out string, more ...string) []string {
		return append([]string{"attack", "train", "--attack", "df-small", "--data", data, "--out", out, "--input-length", "600", "--batch", "16"}, more...)
	}
	fixed, retrained, logits := filepath.Join(dir, "fixed"), filepath.Join(dir, "retrained"), filepath.Join(dir, "logits.npy")
	assert.Positive(t, succeedJSON(t, train(fixed, "--epochs", "12")...)["traces_per_second"])
	result := succeedJSON(t, "attack", "test", "--model", fixed, "--data", data, "--logits", logits)
	assert.Greater(t, result["accuracy"], 0.7)
	assert.EqualValues(t, 1, result["failed_loads"])
	assert.Positive(t, result["traces_per_second"])
	saved, err := os.ReadFile(logits)
	require.NoError(t, err)
	assert.Contains(t, string(saved), "(81, 4)")
	assert.Len(t, saved, 128+81*4*4)

	succeed(t, train(retrained, "--epochs", "1", "--defense", "dump")...)
	assert.Contains(t, succeed(t, "attack", "test", "--model", fixed, "--data", data, "--defense", "dump"), "not retrained")
	assert.Contains(t, succeed(t, "attack", "test", "--model", retrained, "--data", data, "--defense", "dump"), "retrained against dump")

	assert.Contains(t, fail(t, "attack", "test", "--model", fixed, "--data", data, "--logits", fixed, "--force"), "is or contains the input")
	assert.Contains(t, fail(t, "defend", "--data", data, "--defense", fixed, "--out", filepath.Join(dir, "out")), "attack")
	assert.Contains(t, fail(t, train(filepath.Join(dir, "new"), "--attack", "cnn")...), "choose one of aligned")
}

func TestTheOpenWorldAgainstAFittedDefence(t *testing.T) {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 4, Visits: 20, MeanCells: 200})
	for i := range traces[60:] {
		traces[60+i].Name, traces[60+i].Site = strconv.Itoa(i), dataset.Unmonitored
	}
	data, model := filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "model")
	require.NoError(t, dataset.WriteCellText(t.Context(), data, traces, dataset.WriteOptions{}))
	const spec = "front:overhead=0.4"
	trained := succeedJSON(t, "attack", "train", "--attack", "kfp", "--trees", "20", "--data", data, "--defense", spec, "--out", model)
	result := succeedJSON(t, "attack", "test", "--model", model, "--data", data, "--defense", spec, "--base-ratio", "1")
	assert.Contains(t, trained["fitted_spec"], "front:n=")
	assert.Equal(t, trained["fitted_spec"], result["fitted"])
	point := result["open_world"].([]any)[0].(map[string]any)
	tpr := point["tpr"].(float64)
	assert.Greater(t, tpr, 0.3)
	assert.InDelta(t, tpr/(tpr+point["wpr"].(float64)+point["fpr"].(float64)), point["r_precision"], 1e-12)
	assert.Contains(t, succeed(t, "attack", "test", "--model", model, "--data", data), "r-precision, r = 20")

	var stdout, stderr strings.Builder
	require.Equal(t, exitOK, run(t.Context(), []string{"attack", "test", "--model", model, "--data", data, "--defense", "front"}, &stdout, &stderr))
	assert.Contains(t, stdout.String(), "retrained against "+spec)
	assert.Contains(t, stderr.String(), "retrained against another spec")
}

func TestAnImportedModelTests(t *testing.T) {
	checkpoint, model := filepath.Join("..", reference.Folder, "awf.pth"), filepath.Join(t.TempDir(), "model")
	assert.Contains(t, fail(t, "attack", "import", "--attack", "df", "--from", checkpoint, "--out", model), "not a checkpoint of df")
	assert.NoFileExists(t, model)
	result := succeedJSON(t, "attack", "import", "--attack", "awf", "--from", checkpoint, "--out", model)
	assert.Equal(t, []any{"artifact", 3.0}, []any{result["variant"], result["classes"]})
	assert.Contains(t, succeed(t, "attack", "test", "--model", model, "--data", syntheticFolder(t)), "does not say whether it was retrained")
}

func TestAnAttackThatDidNotLearnIsFlaggedAndStillWritten(t *testing.T) {
	out := filepath.Join(t.TempDir(), "model")
	var stdout, stderr strings.Builder
	args := []string{"attack", "train", "--attack", "df", "--data", syntheticFolder(t), "--out", out, "--input-length", "500", "--epochs", "1", "--rate", "1e-9", "--json"}
	require.Equal(t, exitOK, run(t.Context(), args, &stdout, &stderr))
	assert.Contains(t, stderr.String(), "warning: the attack did not learn")
	assert.Contains(t, stdout.String(), `"learned": false`)
	assert.FileExists(t, out)
}

func TestWithoutLibtorchTheErrorNamesTheCommand(t *testing.T) {
	const childVariable = "FRUGAL_TEST_BARE_CHILD"
	if os.Getenv(childVariable) != "" {
		t.Setenv("FRUGAL_HOME", t.TempDir())
		data, out := syntheticFolder(t), filepath.Join(t.TempDir(), "out")
		assert.Contains(t, fail(t, "attack", "train", "--data", data, "--out", out), "frugal setup")
		assert.Contains(t, fail(t, "train", "--data", data, "--out", out), "frugal setup")
		succeed(t, "defend", "--data", data, "--defense", "random", "--out", out)
		return
	}
	// This process may have loaded libtorch already, and cannot unload it.
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1")
	output, err := child.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "--- PASS")
}
