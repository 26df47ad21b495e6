package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/capture/capturetest"
)

// readersFiles is a folder with a small stand-in for each input that the manual expects its reader to have.
type readersFiles string

func newReadersFiles(t *testing.T) readersFiles {
	t.Helper()
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	for name, source := range map[string]string{
		"a.npz": "estimator/testdata/a.npz", "b.npz": "estimator/testdata/b.npz", "max_f1.pth": "testdata/reference/awf.pth",
		"state_encoder.pth": "testdata/reference/encoder.pth", "actor.pth": "testdata/reference/actor.pth",
		"df_0716-bwo0.3weights_sac_ongs20.pth": "testdata/reference/actor.pth", "agent.frugal": "testdata/stored/frugal-v1.model",
	} {
		path, err := filepath.Abs(filepath.Join(repository, source))
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, at(name)))
	}

	var traces, unseen dataset.Set
	for i, trace := range dataset.Synthetic(dataset.SyntheticConfig{Sites: 2, Visits: 70, MeanCells: 200}) {
		trace.Site, trace.Name = "1"+string(trace.Site[0]+2), ""
		if i%70 < 64 {
			traces = append(traces, trace)
		} else {
			unseen = append(unseen, trace)
		}
	}
	require.NoError(t, dataset.WriteCellText(t.Context(), at("traces"), traces, dataset.WriteOptions{}))
	require.NoError(t, dataset.WriteCellText(t.Context(), at("unseen"), unseen, dataset.WriteOptions{}))
	succeed(t, defendArgs(at("traces"), "front:n=100", at("defended"))...)
	succeed(t, "attack", "train", "--attack", "kfp", "--trees", "5", "--data", at("traces"), "--defense", at("agent.frugal"), "--out", at("retrained.model"))

	require.NoError(t, os.Mkdir(at("crawl"), 0o777))
	for visit := range 20 {
		for i, site := range []string{"eff.org", "wikipedia.org"} {
			connection := capturetest.NewConnection()
			connection.Send(true, 1+visit)
			connection.Send(false, 1+40*i)
			require.NoError(t, os.WriteFile(at(fmt.Sprintf("crawl/%s-%d.pcap", site, visit)), connection.LoadPage().Pcap(), 0o666))
		}
	}
	for _, name := range []string{"crawl", "traces"} {
		output, err := exec.CommandContext(t.Context(), "tar", "-C", dir, "-czf", at(name+".tar.gz"), name).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	return readersFiles(dir)
}

// provide puts in dir each input of a command that no earlier one has made.
func (files readersFiles) provide(t *testing.T, dir string, args []string) {
	for i, arg := range args {
		isOutput := i > 0 && args[i-1] == "--out" || i == 3 && args[1] == "convert"
		name := strings.TrimPrefix(arg, "traces:")
		_, notOurs := os.Stat(filepath.Join(string(files), name))
		if _, missing := os.Stat(filepath.Join(dir, name)); !isOutput && notOurs == nil && missing != nil {
			require.NoError(t, os.Symlink(filepath.Join(string(files), name), filepath.Join(dir, name)))
		}
	}
}

// shortened adds to a command the settings that end it in moments, and those that the stand-ins need.
func shortened(args []string) []string {
	line := strings.Join(args, " ") + " "
	has := func(text string) bool { return strings.Contains(line, text) }
	is := func(command string) bool { return strings.HasPrefix(line, command+" ") }
	var more string
	switch {
	case is("train") && has("--defense palette "):
		more = "--set-size 2"
	case is("train") && has("--defense surakav "):
		more = "--generator-width 8 --generator-steps 40"
	case is("train") && has("--defense duplex "):
		more = "--policy-updates 2"
	case is("train") && has("--defense duplex "):
		more = "--policy-updates 2"
	case is("train") && !has("--agent "):
		more = tinyAgent
	case is("attack train"):
		more = "--epochs 1 --input-length 500"
	case is("estimate") && has("--data ") && !has("--method "):
		more = "--epochs 1 --folds 1 --no-curve"
	case is("evaluate"):
		more = "--epochs 1 --attack kfp:trees=5"
		if i := slices.Index(args, "frugal"); i > 0 {
			args[i] += ":" + strings.NewReplacer(" --", ",", " ", "=").Replace(tinyAgent[2:])
		}
	case is("import"):
		more = "--input-length 500 --hidden 6"
	case is("replay"):
		more = "--parallel 200"
	}
	return append(args, strings.Fields(more)...)
}
