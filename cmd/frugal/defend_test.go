package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/modelfile"
)

func defendArgs(data, spec, out string, more ...string) []string {
	return append([]string{"defend", "--data", data, "--defense", spec, "--out", out}, more...)
}

func TestDefendWritesMarkedTracesAndCosts(t *testing.T) {
	out := filepath.Join(t.TempDir(), "new", "out")
	result := succeedJSON(t, defendArgs(folder(t, tinySet), "dump:overhead=0.5", out, "--mark-dummies")...)
	assert.Subset(t, result, map[string]any{"traces": 3.0, "bandwidth_overhead": 0.5, "time_overhead": 0.0, "mean_delay_seconds": 0.0})
	assert.Equal(t, map[string]string{
		"0-0": "5\t1\t1\n5\t1\t1\n5\t1\t0\n5.5\t-1\t0\n6\t-1\t0\n7\t-1\t0\n",
		"1-0": "0\t1\t1\n0\t1\t0\n0.25\t-1\t0\n",
		"1-1": "",
	}, contents(t, out))
}

func TestDefendJoinsSetsAndOmitsMarks(t *testing.T) {
	out := t.TempDir()
	first, second := folder(t, map[string]string{"0-0": "1\t-1\n"}), folder(t, map[string]string{"7-3": "2\t-1\n"})
	stdout := succeed(t, defendArgs(first, "dump:overhead=1", out, "--data", second)...)
	assert.Contains(t, stdout, "bandwidth overhead  100.0 %\n")
	assert.Equal(t, map[string]string{"0-0": "1\t1\n1\t-1\n", "7-3": "2\t1\n2\t-1\n"}, contents(t, out))
}

func TestDefendDependsOnTheSeedAlone(t *testing.T) {
	load := strings.Repeat("0\t-1\n", 100)
	data := folder(t, map[string]string{"0-0": load, "0-1": load, "1-0": load})
	defend := func(flags ...string) map[string]string {
		out := t.TempDir()
		succeed(t, defendArgs(data, "random", out, flags...)...)
		return contents(t, out)
	}
	want := defend("--seed", "1", "--threads", "1")
	assert.Equal(t, want, defend("--seed", "1", "--threads", "3"))
	assert.NotEqual(t, want, defend("--seed", "2"))
}

func TestDefendReplacesOnlyWithForce(t *testing.T) {
	out := folder(t, map[string]string{"9-9": "0\t1\n"})
	assert.Contains(t, fail(t, defendArgs("not even read", "none", out)...), "not empty (--force replaces it)")
	succeed(t, defendArgs(folder(t, tinySet), "none", out, "--force")...)
	assert.Equal(t, tinySet, contents(t, out))
}

func TestDefendNeverReplacesItsInput(t *testing.T) {
	data := folder(t, tinySet)
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(data, link))
	for _, c := range []struct{ in, out string }{
		{data, data},
		{data, link},
		{link, data},
		{data, filepath.Dir(data)},
		{data, data + "/missing/.."},
		{filepath.Join(data, "0-0"), data},
	} {
		assert.Contains(t, fail(t, defendArgs(c.in, "random", c.out, "--force")...), "is or contains the input")
	}
	assert.Equal(t, tinySet, contents(t, data))
}

func TestDefendNamesWhatIsWrongWithTheDefence(t *testing.T) {
	attack := filepath.Join(t.TempDir(), "df.safetensors")
	require.NoError(t, modelfile.Write(attack, false, modelfile.File{Kind: "attack"}))
	data, out := folder(t, tinySet), filepath.Join(t.TempDir(), "out")
	for spec, want := range map[string]string{
		"randum":              "valid names: ",
		"random:overhead=30":  "shares are fractions",
		"missing.safetensors": "no such file",
		attack:                "an attack model, not a defence",
	} {
		assert.Contains(t, fail(t, defendArgs(data, spec, out)...), want)
		assert.NoDirExists(t, out)
	}
}

func TestDefendPropagatesDelays(t *testing.T) {
	data := folder(t, map[string]string{"0-0": "0\t1\n0.5\t-1\n"})
	defend := func(flags ...string) map[string]any {
		return succeedJSON(t, defendArgs(data, "tamaraw:out=1,in=0.125,l=1", t.TempDir(), flags...)...)
	}
	// The request leaves at 1 s. Its answer keeps its time, or takes the first slot from 1.5 s on.
	assert.Subset(t, defend(), map[string]any{"time_overhead": 1.0, "propagate": false, "latency_seconds": 0.0})
	assert.Subset(t, defend("--propagate", "--latency", "0"), map[string]any{"time_overhead": 2.0, "latency_seconds": 0.0})
	result := defend("--propagate")
	assert.InDelta(t, 2.15, result["time_overhead"], 1e-9)
	assert.Subset(t, result, map[string]any{"propagate": true, "latency_seconds": 0.1})
	assert.Subset(t, result["traits"], map[string]any{"end_of_load": true, "whole_trace": false})
	assert.Contains(t, fail(t, defendArgs("not even read", "none", t.TempDir(), "--latency", "50")...), "50 ms is 0.05")
}

func TestDefendFitsOnTheTrainingSet(t *testing.T) {
	load := func(cells int) string {
		return folder(t, map[string]string{"0-0": strings.Repeat("0\t-1\n", cells) + "100\t1\n"})
	}
	training, test := load(1000), load(100)
	onTraining := succeedJSON(t, defendArgs(training, "front:overhead=0.5", t.TempDir())...)
	assert.InDelta(t, 0.5, onTraining["bandwidth_overhead"], 0.005)

	fitted, repeated := t.TempDir(), t.TempDir()
	onTest := succeedJSON(t, defendArgs(test, "front:overhead=0.5", fitted, "--fit-on", training)...)
	assert.Equal(t, onTraining["fitted"], onTest["fitted"])
	assert.InDelta(t, 5, onTest["bandwidth_overhead"], 0.1)
	succeed(t, defendArgs(test, onTest["fitted"].(string), repeated)...)
	assert.Equal(t, contents(t, fitted), contents(t, repeated))
	assert.Contains(t, fail(t, defendArgs(test, "front:overhead=0.5", training, "--fit-on", training, "--force")...), "is or contains the input")
}

func TestDefendSparesTracesInASubfolderOfItsInput(t *testing.T) {
	inside := syntheticFolder(t)
	parent := t.TempDir()
	out := filepath.Join(parent, "traces")
	require.NoError(t, os.Rename(inside, out))
	assert.Contains(t, fail(t, "defend", "--data", parent, "--defense", "dump", "--out", out, "--force"), "may be part of it")
}
