package main

import (
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/capture/capturetest"
	"github.com/frugal-wf/frugal/internal/npy"
)

func TestDataInfo(t *testing.T) {
	data := folder(t, tinySet)
	assert.Subset(t, succeedJSON(t, "data", "info", data, "--threads", "1"),
		map[string]any{"traces": 3.0, "classes": 2.0, "cells": 6.0, "outgoing_cells": 2.0})
	assert.Contains(t, succeed(t, "data", "info", data), "traces              3\nclasses             2\n")
}

func TestDataInfoKnowsWhatRunsWithoutTimes(t *testing.T) {
	assert.Empty(t, succeedJSON(t, "data", "info", folder(t, tinySet))["need_times"])

	data := folder(t, map[string]string{"0-0": "1\n-1\n"})
	info := succeedJSON(t, "data", "info", data)
	assert.Contains(t, info["attacks"], "df")
	assert.NotContains(t, info["attacks"], "tiktok")
	assert.Subset(t, info["defenses"], []string{"frugal", "frugal-online", "random"})
	assert.Subset(t, info["need_times"], []string{"tiktok", "front", "palette"})
	for _, name := range defenses.Builtin().Names() {
		status := run(t.Context(), []string{"defend", "--data", data, "--defense", name, "--out", t.TempDir()}, io.Discard, io.Discard)
		assert.Equal(t, status == exitOK, slices.Contains(info["defenses"].([]any), any(name)), name)
	}
}

func TestSkippedFilesAreReported(t *testing.T) {
	files := maps.Clone(tinySet)
	files["README.md"] = "Collected in May.\n"
	data := folder(t, files)
	assert.Regexp(t, `skipped +README.md \(not a trace\)`, succeed(t, "data", "info", data))
	var stdout, stderr strings.Builder
	require.Equal(t, exitOK, run(t.Context(), []string{"data", "convert", data, t.TempDir()}, &stdout, &stderr))
	assert.Contains(t, stderr.String(), "not everything was read  skipped=1 first=README.md")
}

func TestFormatAndLevel(t *testing.T) {
	load := capturetest.PageLoad()
	data := folder(t, map[string]string{"0-0.pcap": string(load.Pcap()), "0-0.cell": "0\t-1\n"})
	assert.Contains(t, fail(t, "data", "info", data), "give the format to read")
	assert.Subset(t, succeedJSON(t, "data", "info", data, "--format", "pcap", "--guard", "198.51.100.1"),
		map[string]any{"format": "pcap", "level": "cells", "cells": float64(capturetest.PageLoadCells)})

	out := t.TempDir()
	succeed(t, "defend", "--data", data, "--format", "pcap", "--level", "packets", "--defense", "none", "--out", out)
	assert.Equal(t, len(load), strings.Count(contents(t, out)["0-0"], "\n"))
}

func TestMultiTabSetsAreDescribedAndNotTrainedOn(t *testing.T) {
	var x, y strings.Builder
	require.NoError(t, npy.WriteFloat32(&x, 1, 2, []float32{1, -1}))
	require.NoError(t, npy.WriteFloat32(&y, 1, 3, []float32{1, 0, 1}))
	data := folder(t, map[string]string{"X_a.npy": x.String(), "y_a.npy": y.String()})
	assert.Regexp(t, `classes +3\n(?s:.*)cannot be used +a multi-tab set`, succeed(t, "data", "info", data))
	assert.Contains(t, fail(t, "train", "--data", data, "--out", filepath.Join(t.TempDir(), "model")), "a multi-tab set")
}

func TestAttacksMatchLabelsByNameAndSeeNoDummyMarks(t *testing.T) {
	set := dataset.Synthetic(dataset.SyntheticConfig{Sites: 3, Visits: 8})
	for i := range set {
		set[i].Site = "site" + set[i].Site
	}
	write := func(set dataset.Set, target dataset.Target, opts dataset.WriteOptions) string {
		path := filepath.Join(t.TempDir(), "set")
		_, err := dataset.Write(t.Context(), path, set, target, opts)
		require.NoError(t, err)
		return path
	}
	dir := t.TempDir()
	model := filepath.Join(dir, "model")
	succeed(t, "attack", "train", "--attack", "kfp", "--data", write(set, dataset.TargetCellText, dataset.WriteOptions{}), "--out", model, "--threads", "1")

	// Class 0 of this file is the model's last site, and it lacks the model's first.
	sites := set.BySite()
	other := write(slices.Concat(sites["site2"], sites["site1"]), dataset.TargetWFlib, dataset.WriteOptions{Sites: []string{"site2", "site1"}})
	assert.Greater(t, succeedJSON(t, "attack", "test", "--model", model, "--data", other)["accuracy"], 0.9)

	for name, dummy := range map[string]string{"plain": "1", "front": "888", "glue": "999"} {
		data := folder(t, map[string]string{"site1-0": strings.Repeat("0\t1\n0\t-"+dummy+"\n0\t-1\n0\t"+dummy+"\n", 50)})
		succeed(t, "attack", "test", "--model", model, "--data", data, "--logits", filepath.Join(dir, name))
	}
	logits := contents(t, dir)
	assert.Equal(t, logits["plain"], logits["front"])
	assert.Equal(t, logits["plain"], logits["glue"])
}

func TestPlot(t *testing.T) {
	data := folder(t, map[string]string{"0-0": "0\t1\n1\t-888\n2\t-1\n", "1-0": "1\n-1\n", "1-1": ""})
	dir := t.TempDir()
	plot := filepath.Join(dir, "trace.svg")
	succeed(t, "data", "info", data, "--plot", plot)
	assert.Regexp(t, `(?s)3 cells.*seconds from the start.*dummies`, contents(t, dir)["trace.svg"])
	assert.Contains(t, fail(t, "data", "info", data, "--plot", plot), "--force")
	succeed(t, "data", "info", data, "--plot", plot, "--trace", "1", "--force")
	assert.Regexp(t, `(?s)2 cells.*position in the trace`, contents(t, dir)["trace.svg"])
	assert.Contains(t, fail(t, "data", "info", data, "--plot", plot, "--trace", "9", "--force"), `is called "9"`)
	assert.Contains(t, fail(t, "data", "info", data, "--plot", "trace.gif"), ".svg, .png or .pdf")
}

func TestConvert(t *testing.T) {
	data, dir := folder(t, tinySet), t.TempDir()
	npz, logs, text := filepath.Join(dir, "a.npz"), filepath.Join(dir, "logs"), filepath.Join(dir, "text")
	assert.Subset(t, succeedJSON(t, "data", "convert", data, npz), map[string]any{"traces": 3.0, "to": "wflib"})
	succeed(t, "data", "convert", npz, logs, "--to", "maybenot")
	succeed(t, "data", "convert", logs, text)
	assert.Equal(t, tinySet, contents(t, text))

	assert.Contains(t, fail(t, "data", "convert", data, npz), "--force")
	assert.Contains(t, succeed(t, "data", "convert", data, npz, "--force", "--length", "3"), "loses 1 cells")
	assert.Contains(t, fail(t, "data", "convert", npz+":X", npz, "--force"), "is or contains the input")
	assert.Contains(t, fail(t, "data", "convert", dir, npz, "--force"), "exists inside the input")
	for range 2 { // beside cell text, a subfolder is not read
		succeed(t, "data", "convert", text, filepath.Join(text, "copy"), "--force")
	}
	assert.Contains(t, fail(t, "data", "convert", data, filepath.Join(dir, "a.pkl")), "cannot write a .pkl file")
}

func TestSplit(t *testing.T) {
	data := t.TempDir()
	require.NoError(t, dataset.WriteCellText(t.Context(), data, dataset.Synthetic(dataset.SyntheticConfig{Sites: 2, Visits: 10}), dataset.WriteOptions{}))
	split := func(seed string) (string, map[string]string) {
		out := t.TempDir()
		succeed(t, "data", "split", data, "--out", out, "--seed", seed, "--test", "0.3")
		return out, contents(t, filepath.Join(out, "test"))
	}
	out, test := split("1")
	assert.Subset(t, succeedJSON(t, "data", "info", filepath.Join(out, "test")), map[string]any{"min_traces_per_site": 3.0, "traces": 6.0})
	_, again := split("1")
	_, other := split("2")
	assert.Equal(t, test, again)
	assert.NotEqual(t, test, other)
	maps.Copy(test, contents(t, filepath.Join(out, "train")))
	maps.Copy(test, contents(t, filepath.Join(out, "valid")))
	assert.Equal(t, contents(t, data), test)

	assert.Contains(t, fail(t, "data", "info", out), "several data sets")
	assert.Contains(t, fail(t, "data", "split", data, "--out", out, "--valid", "0", "--force"), "left from another split")
	assert.Contains(t, fail(t, "data", "split", data, "--out", t.TempDir(), "--test", "20"), "must be fractions")
	assert.Contains(t, fail(t, "data", "split", data, "--out", t.TempDir(), "--valid", "0.001"), "leave none for --valid")

	twice := succeedJSON(t, "data", "split", data, filepath.Join(out, "train"), "--out", t.TempDir(), "--to", "wflib", "--test", "0.4")
	assert.Positive(t, twice["shared_loads"])
}
