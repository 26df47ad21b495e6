package dataset

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFolderNamesOrderAndSkips(t *testing.T) {
	set, source := mustLoad(t, folderOf(t, map[string]string{
		"10-0": cleanText, "2-10": cleanText, "2-9": "", "7.cell": cleanText, "2-9_split_1.cell": cleanText,
		"my-site.example-3.txt": cleanText, "z.example.wfcells": "1\n-1\n",
		"README.md": "# Traces\nOf three sites.\n", "index": "1\n2\n", ".DS_Store": "", "more/0-0": cleanText, "all.npz": "",
		"notes-1.txt": "Mine.\n", "sites-100.txt": "1\n2\n3\n", "top-100.csv": "1,a.example\n", "labels.txt": "1\t1\n2\t2\n3\t-1\n",
		"todo-1.csv": "",
	}))
	names, sites := namesAndSites(set)
	assert.Equal(t, []string{"2-9", "2-9_split_1.cell", "2-10", "7.cell", "10-0", "my-site.example-3.txt", "z.example.wfcells"}, names)
	assert.Equal(t, []string{"2", "2", "2", Unmonitored, "10", "my-site.example", "z.example"}, sites)
	assert.Equal(t, []float64{}, set[0].Times, "an empty file in a set with times")

	assert.Equal(t, FormatCellText, source.Format)
	assert.Equal(t, 7, source.Traces)
	assert.Equal(t, []string{".DS_Store", "README.md", "all.npz", "index", "labels.txt", "more", "notes-1.txt", "sites-100.txt", "todo-1.csv", "top-100.csv"},
		skippedNames(source))
}

func TestOneFileNeedsNoSiteInItsName(t *testing.T) {
	set, _ := mustLoad(t, filepath.Join(folderOf(t, map[string]string{"visit.txt": cleanText}), "visit.txt"))
	assert.Equal(t, "visit", set[0].Site)
}

func TestJoinedSetsKeepEveryTraceUnderItsOwnName(t *testing.T) {
	first := folderOf(t, map[string]string{"2-0": cleanText, "0": cleanText})
	second := folderOf(t, map[string]string{"2-0": cleanText, "2-1": cleanText, "0": cleanText})
	set, _ := mustLoad(t, fixtures+"times/float16.npz", first, second)
	names, sites := namesAndSites(set)
	assert.Equal(t, []string{"2-2", "0-0", "2-3", "0", "2-0", "1", "2-4", "2-1"}, names)
	assert.Equal(t, []string{"2", "0", "2", Unmonitored, "2", Unmonitored, "2", "2"}, sites)
}

func TestTheSameDataTwiceIsRefused(t *testing.T) {
	dir, link := folderOf(t, map[string]string{"0-0": cleanText}), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(dir, link))
	pair, archive := fixtures+"directions/protocol0", fixtures+"directions/two-pairs.npz"
	for _, paths := range [][]string{
		{dir, dir + "/"}, {dir, link}, {dir, filepath.Join(dir, "0-0")}, {pair, pair + "/X_test.pkl"}, {archive, archive + ":X_b"},
	} {
		_, err := Load(t.Context(), paths...)
		require.ErrorContains(t, err, "given twice", paths)
	}
	set, _ := mustLoad(t, archive+":X_b", archive+":X_a")
	_, sites := namesAndSites(set)
	assert.Equal(t, []string{"0", "2", "2"}, sites)
}

func TestBadFolders(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"holds no traces":                                          {},
		"such as README (not a trace)":                             {"README": "Hello.\n"},
		"several data sets (test, train)":                          {"train/0-0": cleanText, "test/0-1": cleanText},
		"several data sets (all.npz, front)":                       {"all.npz": "", "front/0-0": cleanText},
		"several data sets (test, the folders beside":              {"train/0": cleanText, "test/1": cleanText},
		"holds both cell-text (0-0) and maybenot (0-1.log)":        {"0-0": cleanText, "0-1.log": "0,s\n"},
		"1.log: named like":                                        {"a/0.log": "0,s\n", "a/1.log": "lost\n"},
		"1.log: named like the traces beside it, but not maybenot": {"a/0.log": "0,s\n", "a/1.log": "1\n2\n"},
		"the same trace twice":                                     {"0-0": cleanText, "0-0.gz": gzipped(t, cleanText)},
		"0-0 (copy): holds cells, but its name":                    {"0-0": cleanText, "0-0 (copy)": cleanText},
		"several data sets (test.npz, train.npz":                   {"train.npz": "", "test.npz": ""},
	} {
		_, err := Load(t.Context(), folderOf(t, files))
		require.ErrorContains(t, err, want)
	}
	_, err := Load(t.Context(), filepath.Join(t.TempDir(), "missing"))
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestLoadStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, path := range []string{folderOf(t, map[string]string{"0-0": cleanText}), fixtures + "times/float16.npz"} {
		_, err := Load(ctx, path)
		require.ErrorIs(t, err, context.Canceled)
	}
}

func BenchmarkLoadCellText(b *testing.B) {
	dir := b.TempDir()
	set := Synthetic(SyntheticConfig{MeanCells: 2000})
	require.NoError(b, WriteCellText(b.Context(), dir, set, WriteOptions{}))
	for b.Loop() {
		_, err := Load(b.Context(), dir)
		require.NoError(b, err)
	}
	b.ReportMetric(float64(b.N*set.Summary().Cells)/b.Elapsed().Seconds(), "cells/s")
}
