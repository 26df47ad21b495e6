package dataset

import (
	"context"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var defended = Set{
	{Name: "0-0.cell", Site: "0", Directions: []Direction{1, -1, 1}, Times: []float64{2, 2, 2.5}, Dummy: []bool{false, true, false}},
	{Name: "1-0", Site: "1", Directions: []Direction{1, -1}, Dummy: []bool{false, true}},
	{Name: "5", Site: Unmonitored, Directions: []Direction{}, Times: []float64{}},
}

func TestWrittenText(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "out")
	require.NoError(t, WriteCellText(t.Context(), dir, defended, WriteOptions{}))
	assert.Equal(t, map[string]string{"0-0.cell": "2\t1\n2\t-1\n2.5\t1\n", "1-0": "1\n-1\n", "5": ""}, filesIn(t, dir))

	require.NoError(t, WriteCellText(t.Context(), dir, defended, WriteOptions{MarkDummies: true, Replace: true}))
	assert.Equal(t, map[string]string{"0-0.cell": "2\t1\t0\n2\t-1\t1\n2.5\t1\t0\n", "1-0": "1\n-888\n", "5": ""}, filesIn(t, dir))
	got, _ := mustLoad(t, dir)
	assert.Equal(t, defended, got)
	assert.Equal(t, map[string]string{"out": ""}, filesIn(t, filepath.Dir(dir)))
}

func TestTimesReadBackExactly(t *testing.T) {
	times := []float64{-1.0 / 3, math.SmallestNonzeroFloat64, math.Nextafter(0.3, 1), math.Pi, 1.6e9 + 1e-6}
	dir := t.TempDir()
	require.NoError(t, WriteCellText(t.Context(), dir, Set{{Site: "0", Directions: []Direction{1, 1, 1, 1, 1}, Times: times}}, WriteOptions{}))
	got, _ := mustLoad(t, dir)
	assert.Equal(t, times, got[0].Times)
}

func TestAnySiteAndNameReadsBackFromInsideTheFolder(t *testing.T) {
	var set Set
	for _, site := range []string{"a-1.example", "../up", "/root", `c:\x`, "..", ".hidden", "100%", "%2F", "a\nb", "-1", "007", "é.txt", Unmonitored} {
		for _, name := range []string{"", "same", "../0-0", "9-9", site + "-0", site + "-0"} {
			set = append(set, Trace{Name: name, Site: site, Directions: []Direction{-1}})
		}
	}
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	require.NoError(t, WriteCellText(t.Context(), dir, set, WriteOptions{}))
	got, source := mustLoad(t, dir)
	assert.Equal(t, set.siteSizes(), got.siteSizes())
	assert.Empty(t, source.Skipped)
	assert.Equal(t, map[string]string{"out": ""}, filesIn(t, parent))
	assert.Equal(t, "same", set[1].Name, "the caller's set is unchanged")
}

func TestOnlyTraceFilesAreReplaced(t *testing.T) {
	for _, other := range []string{"README.md", "notes-1.txt", ".hidden", "0-5/0-0"} {
		dir := folderOf(t, map[string]string{"9-9": cleanText, other: "# mine\n"})
		before := filesIn(t, dir)
		require.ErrorContains(t, WriteCellText(t.Context(), dir, defended, WriteOptions{Replace: true}), "not a trace file")
		assert.Equal(t, before, filesIn(t, dir))
	}

	dir := folderOf(t, map[string]string{"9-9": strings.Repeat(cleanText, 1000), "9-10": ""})
	require.NoError(t, os.Chmod(dir, 0o700))
	require.ErrorIs(t, WriteCellText(t.Context(), dir, defended, WriteOptions{}), ErrNotEmpty)
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(dir, link))
	require.NoError(t, WriteCellText(t.Context(), link, defended[2:], WriteOptions{Replace: true}))
	assert.Equal(t, map[string]string{"5": ""}, filesIn(t, dir))
	info, err := os.Stat(dir)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o700), info.Mode().Perm())
}

func TestFailedWriteChangesNothing(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	parent := folderOf(t, map[string]string{"out/9-9": cleanText})
	dir, replace := filepath.Join(parent, "out"), WriteOptions{Replace: true}

	require.ErrorIs(t, WriteCellText(cancelled, dir, defended, replace), context.Canceled)
	require.ErrorContains(t, WriteCellText(t.Context(), dir, Set{defended[0], {Site: strings.Repeat("x", 300)}}, replace), "too long")
	require.ErrorContains(t, WriteCellText(t.Context(), dir, Set{{Name: "a"}}, replace), "has no site")
	require.ErrorContains(t, WriteCellText(t.Context(), dir, Set{{Site: "0", Directions: []Direction{0}}}, replace), "direction 0")

	assert.Equal(t, map[string]string{"out": ""}, filesIn(t, parent))
	assert.Equal(t, map[string]string{"9-9": cleanText}, filesIn(t, dir))
}

func TestCheckOutputDir(t *testing.T) {
	dir := folderOf(t, map[string]string{"file": ""})
	t.Chdir(dir)
	require.NoError(t, CheckOutputDir("a/b/c", false))
	for path, want := range map[string]string{"": "no output folder", ".": "working folder", "file": "not a directory", "file/out": "not a directory"} {
		require.ErrorContains(t, CheckOutputDir(path, true), want)
	}
	assert.Equal(t, map[string]string{"file": ""}, filesIn(t, dir))
}
