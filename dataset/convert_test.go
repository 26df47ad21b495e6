package dataset

import (
	"archive/zip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/npy"
)

var awkward = Set{
	{Name: "7-12", Site: "7", Directions: []Direction{-1, 1, -1, 1}, Times: []float64{0, 0, 0.123456789, 2}},
	{Name: "7-13", Site: "7", Directions: []Direction{1, -1}, Times: []float64{0, 0}},
	{Name: "a%2Fé-0", Site: "a/é", Directions: []Direction{}, Times: []float64{}},
	{Name: "5", Site: Unmonitored, Directions: []Direction{-1}, Times: []float64{3.5}},
}

func write(t *testing.T, set Set, target Target, opts WriteOptions) (path, notes string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "out")
	list, err := Write(t.Context(), path, set, target, opts)
	require.NoError(t, err)
	return path, strings.Join(list, "\n")
}

func TestEveryWriterRoundTrips(t *testing.T) {
	untimed := slices.Clone(awkward)
	for i := range untimed {
		untimed[i].Times = nil
	}
	for _, target := range Targets() {
		for _, set := range []Set{awkward, awkward[1:2], awkward[3:], untimed} {
			if target == TargetMaybenot && set[0].Times == nil {
				continue
			}
			path, _ := write(t, set, target, WriteOptions{})
			got, source := mustLoad(t, path)
			assert.ElementsMatch(t, set, got, target)
			assert.Empty(t, source.Skipped, target)

			_, err := Write(t.Context(), path, set, target, WriteOptions{})
			require.Error(t, err, target)
			_, err = Write(t.Context(), path, set, target, WriteOptions{Replace: true})
			require.NoError(t, err, target)
		}
	}
}

// numbersIn reads an array of an npz as another program would.
func numbersIn(t *testing.T, path, key string) (shape []int, values []float32) {
	t.Helper()
	archive, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer archive.Close()
	member, err := archive.Open(key + ".npy")
	require.NoError(t, err)
	header, _, err := npy.ReadHeader(member)
	require.NoError(t, err)
	raw, err := io.ReadAll(member)
	require.NoError(t, err)
	return header.Shape, npy.Decode[float32](nil, header.DType, raw)
}

func TestCellsAtTimeZeroKeepASignInFloat32(t *testing.T) {
	path, _ := write(t, awkward, TargetWFlib, WriteOptions{})
	shape, x := numbersIn(t, path, "X")
	assert.Equal(t, []int{4, 4}, shape)
	assert.Negative(t, x[0])
	assert.Positive(t, x[1])
	assert.InDelta(t, 0, x[1], 1e-20)
	_, y := numbersIn(t, path, "y")
	assert.Equal(t, []float32{0, 0, 1, 2}, y)

	path, _ = write(t, awkward[2:], TargetDeepSE, WriteOptions{Sites: awkward.Sites()})
	shape, _ = numbersIn(t, path, "traces")
	assert.Equal(t, []int{2, deepSELength}, shape)
	_, y = numbersIn(t, path, "labels")
	assert.Equal(t, []float32{1, 2}, y)
}

func TestMaybenotLogs(t *testing.T) {
	path, notes := write(t, defended[:1], TargetMaybenot, WriteOptions{MarkDummies: true})
	assert.Equal(t, "2000000000,sn,514\n2000000000,rp,514\n2500000000,sn,514\n", contentOf(t, path+"/0/0.log"))
	assert.Empty(t, notes)

	require.NoError(t, os.WriteFile(path+"/0/build.log", []byte("ok\n"), 0o644))
	_, err := Write(t.Context(), path, defended[:1], TargetMaybenot, WriteOptions{Replace: true})
	require.ErrorContains(t, err, "never replaced")
}

func TestWritersSayWhatTheyCannotHold(t *testing.T) {
	one := func(times ...float64) Set { return Set{{Site: "0", Directions: []Direction{1, -1}, Times: times}} }
	for _, c := range []struct {
		set    Set
		target Target
		length int
		want   string
	}{
		{defended[:1], TargetCellText, 0, "1 dummies are written like real cells"},
		{awkward, TargetWFlib, 1, "2 traces are cut to 1 cells, which loses 4 cells"},
		{awkward, TargetWFlib, 0, "the labels become the numbers 0 to 2"},
		{awkward, TargetWFlib, 0, "the unmonitored traces are class 2"},
		{awkward, TargetDeepSE, 0, "will take them for one site"},
		{awkward, TargetDeepSE, 9, "DeepSE-WF expects 5000"},
		{one(), TargetDeepSE, 0, "the set has no times"},
		{one(-1, 0), TargetWFlib, 0, "moved to start at 0"},
		{one(0, 1e-10), TargetMaybenot, 0, "rounded to whole nanoseconds"},
	} {
		_, notes := write(t, c.set, c.target, WriteOptions{Length: c.length})
		assert.Contains(t, notes, c.want)
	}
	for _, target := range []Target{TargetWFlib, TargetMaybenot} {
		for _, start := range []float64{-1, 1.7e9} {
			path, _ := write(t, one(start, start+0.5), target, WriteOptions{})
			got, _ := mustLoad(t, path)
			assert.Equal(t, []float64{0, 0.5}, got[0].Times)
			assert.Equal(t, []Direction{1, -1}, got[0].Directions)
		}
	}

	for _, c := range []struct {
		target Target
		opts   WriteOptions
		want   string
	}{
		{TargetMaybenot, WriteOptions{}, "needs a time for each cell"},
		{TargetWFlib, WriteOptions{}, "some traces have times and others have none"},
		{TargetWFlib, WriteOptions{MarkDummies: true}, "no place for dummy marks"},
		{TargetCellText, WriteOptions{Length: 5}, "only an npz has a length"},
		{"pdf", WriteOptions{}, "unknown layout"},
	} {
		dir := t.TempDir()
		_, err := Write(t.Context(), filepath.Join(dir, "out"), defended, c.target, c.opts)
		require.ErrorContains(t, err, c.want)
		assert.Empty(t, filesIn(t, dir))
	}
}
