package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/frugal"
	"github.com/frugal-wf/frugal/internal/settings"
)

// syntheticFolder writes 81 traces of four sites, one of them empty.
func syntheticFolder(t *testing.T) string {
	t.Helper()
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 4, Visits: 20, MeanCells: 300})
	dir := filepath.Join(t.TempDir(), "traces")
	require.NoError(t, dataset.WriteCellText(t.Context(), dir, append(traces, dataset.Trace{Name: "0-99", Site: "0"}), dataset.WriteOptions{}))
	return dir
}

func quickTrain(data, out string, more ...string) []string {
	return slices.Concat([]string{"train", "--data", data, "--out", out},
		strings.Fields("--input-length 600 --classifier-epochs 4 --classifier-batch 16 --encoder-epochs 2 --hidden 16 --passes 1"), more)
}

func TestTrainThenDefend(t *testing.T) {
	data, dir := syntheticFolder(t), t.TempDir()
	agent := filepath.Join(dir, "agent")
	trained := succeedJSON(t, quickTrain(data, agent, "--overhead", "0.2", "--holdout", data)...)
	assert.Greater(t, trained["steps"], 500.0)
	assert.Positive(t, trained["policy_seconds"])
	assert.EqualValues(t, 81, trained["holdout_traces"])
	assert.Equal(t, false, trained["holdout_unseen"])
	assert.Len(t, contents(t, dir), 1, "the checkpoint was left behind")

	out := filepath.Join(dir, "defended")
	defended := succeedJSON(t, "defend", "--data", data, "--defense", agent, "--out", out)
	assert.InDelta(t, 0.2, defended["bandwidth_overhead"], 0.003)
	assert.Zero(t, defended["mean_delay_seconds"])
	assert.Len(t, contents(t, out), 81)

	assert.Contains(t, fail(t, quickTrain(data, agent)...), "--force")
	assert.Contains(t, fail(t, "attack", "test", "--model", agent, "--data", data), `kind "frugal"`)
}

// cancelOn is standard error that cancels a run when it shows the given text.
type cancelOn struct {
	text   string
	cancel func()
	log    strings.Builder
}

func (c *cancelOn) Write(p []byte) (int, error) {
	if strings.Contains(string(p), c.text) {
		c.cancel()
	}
	return c.log.Write(p)
}

func TestAnInterruptedTrainingResumes(t *testing.T) {
	data, dir := syntheticFolder(t), t.TempDir()
	args := quickTrain(data, filepath.Join(dir, "resumed"))
	ctx, cancel := context.WithCancel(t.Context())
	stderr := &cancelOn{text: "policy  steps=", cancel: cancel}
	require.Equal(t, exitInterrupted, run(ctx, args, &strings.Builder{}, stderr))
	assert.Contains(t, stderr.log.String(), "run the same command to resume")
	assert.NoFileExists(t, filepath.Join(dir, "resumed"))

	assert.Contains(t, fail(t, append(args, "--gamma", "0")...), "gamma 0.9, not 0")
	succeed(t, args...)
	succeed(t, quickTrain(data, filepath.Join(dir, "unbroken"))...)
	files := contents(t, dir)
	assert.Len(t, files, 2)
	assert.Zero(t, strings.Compare(files["unbroken"], files["resumed"]))
}

func TestTrainRefusesBadInputAndWritesNothing(t *testing.T) {
	data, dir := syntheticFolder(t), t.TempDir()
	out := filepath.Join(dir, "agent")
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(dir, link))
	for want, args := range map[string][]string{
		`"--overhead" flag: 0 is out of range`:   quickTrain(data, out, "--overhead", "0"),
		`"--overhead" flag: NaN is out of range`: quickTrain(data, out, "--overhead", "NaN"),
		"choose one of frugal":                   quickTrain(data, out, "--defense", "front"),
		"the same file":                          quickTrain(data, out, "--checkpoint", filepath.Join(link, "agent"), "--force"),
		"no such file":                           quickTrain(filepath.Join(dir, "missing"), out),
		"one class":                              quickTrain(folder(t, map[string]string{"3-0": strings.Repeat("1\n", 9), "3-1": "1\n"}), out),
	} {
		assert.Contains(t, fail(t, args...), want)
		assert.Empty(t, contents(t, dir))
	}
}

func TestEverySettingIsAFlagAndIsDocumented(t *testing.T) {
	help := succeed(t, "train", "--help")
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "frugal.md"))
	require.NoError(t, err)
	for _, setting := range settings.Of(&frugal.Config{}) {
		assert.Contains(t, help, "--"+setting.Name()+" ")
		assert.Contains(t, string(manual), "| `--"+setting.Name()+"` | "+setting.Default())
	}
}

func TestImportWritesAnAgent(t *testing.T) {
	checkpoints, dir := filepath.Join("..", "..", "testdata", "reference"), t.TempDir()
	agent := filepath.Join(dir, "agent")
	succeed(t, "import", "--encoder", filepath.Join(checkpoints, "encoder.pth"), "--actor", filepath.Join(checkpoints, "actor.pth"),
		"--out", agent, "--input-length", "500", "--hidden", "6", "--overhead", "0.5")
	defended := succeedJSON(t, "defend", "--data", folder(t, tinySet), "--defense", agent, "--out", filepath.Join(dir, "defended"))
	assert.Equal(t, 0.5, defended["bandwidth_overhead"])
}
