package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
