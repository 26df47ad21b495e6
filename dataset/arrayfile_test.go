package dataset

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/npy"
)

func TestEveryArrayLayoutGivesTheSameSet(t *testing.T) {
	directions := Set{
		{Name: "2-0", Site: "2", Directions: []Direction{1, -1, -1, 1}},
		{Name: "0-0", Site: "0", Directions: []Direction{-1, 1, -1, -1, -1, 1}},
		{Name: "2-1", Site: "2", Directions: []Direction{}},
	}
	times := slices.Clone(directions)
	times[0].Times, times[1].Times, times[2].Times = []float64{0, 0, 0.5, 1.25}, []float64{0, 0.25, 0.25, 1, 2, 8}, []float64{}

	for folder, want := range map[string]Set{"directions": directions, "times": times} {
		paths, err := filepath.Glob(fixtures + folder + "/*")
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				got, _ := mustLoad(t, path)
				assert.Equal(t, want, got)
			})
		}
	}
}

func TestUnusedArraysAndStrayLabelsAreReported(t *testing.T) {
	_, source := mustLoad(t, fixtures+"directions/two-pairs.npz")
	assert.Equal(t, FormatNPZ, source.Format)
	require.Len(t, source.Skipped, 1)
	assert.Equal(t, "extra", source.Skipped[0].Name)

	one := matrix(t, rows{{1}})
	_, source = mustLoad(t, folderOf(t, map[string]string{"CW_X_a.npy": one, "CW_y_a.npy": one, "y_b.npy": one}))
	assert.Equal(t, FormatNPY, source.Format)
	assert.Equal(t, []Skipped{{"y_b.npy", "labels or indices without a file of traces"}}, source.Skipped)
}

type rows [][]float32

func matrix(t *testing.T, values rows) string {
	t.Helper()
	var file strings.Builder
	require.NoError(t, npy.WriteFloat32(&file, len(values), len(values[0]), slices.Concat(values...)))
	return file.String()
}

func pairOf(t *testing.T, x, y rows) string {
	t.Helper()
	return filepath.Join(folderOf(t, map[string]string{"X_a.npy": matrix(t, x), "y_a.npy": matrix(t, y)}), "X_a.npy")
}

func TestWhatArrayValuesMean(t *testing.T) {
	for name, c := range map[string]struct {
		x    rows
		want Trace
		note string
	}{
		"marks":           {rows{{1, -888, -1}}, Trace{Directions: []Direction{1, -1, -1}, Dummy: []bool{false, true, false}}, ""},
		"sizes":           {rows{{600, -888, -52}}, Trace{Directions: []Direction{1, -1, -1}}, "sizes are dropped"},
		"left padding":    {rows{{0, 0, 512, -512}}, Trace{Directions: []Direction{1, -1}}, "2 zeros"},
		"whole seconds":   {rows{{0, -1, 3}}, Trace{Directions: []Direction{1, -1, 1}, Times: []float64{0, 1, 3}}, "signed times"},
		"times come late": {rows{{0, -1}, {0.5, -2}}, Trace{Directions: []Direction{1, -1}, Times: []float64{0, 1}}, ""},
	} {
		set, source := mustLoad(t, pairOf(t, c.x, slices.Repeat(rows{{-1}}, len(c.x))))
		c.want.Name, c.want.Site = "0", Unmonitored
		assert.Equal(t, c.want, set[0], name)
		assert.Contains(t, strings.Join(source.Notes, "\n"), c.note, name)
	}
}

func TestRowsWithoutCellsOrLabelAreNoClass(t *testing.T) {
	set, source := mustLoad(t, pairOf(t, rows{{1, -1}, {0, 0}}, rows{{0, 1}, {0, 0}}))
	assert.Equal(t, []string{"1"}, set.Sites())
	assert.Equal(t, []Skipped{{"1 rows of X_a.npy", "empty records: no cells and no label"}}, source.Skipped)
}

func TestBadArrays(t *testing.T) {
	trace, label := rows{{1, -1}}, rows{{0}}
	for want, xy := range map[string][2]rows{
		"y_a.npy has 2 labels":                     {trace, {{0}, {1}}},
		"row 0: the label 0.5 is not a whole":      {trace, {{0.5}}},
		"a multi-tab set":                          {trace, {{1, 1}}},
		"a one-hot label holds only 0 and 1":       {trace, {{0.25, 0.75}}},
		"row 0 has no label, but its trace has 2":  {trace, {{0, 0}}},
		"row 0: column 1 is NaN":                   {{{1, float32(math.NaN())}}, label},
		"magnitudes fall 3 times and rise 1 times": {{{0.9, -0.2, 0.7, 0.3, -0.1}}, label},
		"no cell is incoming":                      {{slices.Repeat([]float32{1, 0}, MinCells)}, label},
	} {
		_, err := Load(t.Context(), pairOf(t, xy[0], xy[1]))
		require.ErrorContains(t, err, want)
	}

	x := pairOf(t, trace, label)
	y := filepath.Join(filepath.Dir(x), "y_a.npy")
	_, err := Load(t.Context(), y)
	require.ErrorContains(t, err, "give the file of traces")
	require.NoError(t, os.Remove(y))
	_, err = Load(t.Context(), x)
	require.ErrorContains(t, err, "its labels are missing: want y_a.npy")
	require.NoError(t, os.Truncate(x, 132))
	_, err = Load(t.Context(), x)
	require.ErrorContains(t, err, x+": truncated or damaged: the shape [1 2] declares 8 bytes of data, but there are 4")
}

func TestTrainingAndTestArraysAreNotJoinedUnasked(t *testing.T) {
	x, y := matrix(t, rows{{1, -1}}), matrix(t, rows{{0}})
	path := fileOf(t, "a.npz", zipOf(t, map[string]string{"X_train.npy": x, "y_train.npy": y, "X_test.npy": x, "y_test.npy": y}))
	_, err := Load(t.Context(), path)
	require.ErrorContains(t, err, "several data sets")
	set, _ := mustLoad(t, path+":X_test")
	assert.Len(t, set, 1)
}

func TestTruncatedFilesAreRefused(t *testing.T) {
	for _, name := range []string{"times/float16.npz", "directions/dict.npy", "directions/protocol4-wide/X_test.pkl"} {
		content := contentOf(t, fixtures+name)
		for _, size := range []int{0, 3, len(content) / 2, len(content) - 1} {
			_, err := Load(t.Context(), folderOf(t, map[string]string{filepath.Base(name): content[:size]}))
			require.ErrorContains(t, err, filepath.Base(name))
			require.ErrorContains(t, err, "truncated")
		}
	}
}

func TestDamageInsideAnArchiveIsNoticed(t *testing.T) {
	const from, to = "\x00\x00\xf4\x3f", "\x00\x00\xf8\x3f" // 1.25 and 1.5
	damaged := strings.Replace(contentOf(t, fixtures+"times/float64-stored.npz"), from, to, 1)
	_, err := Load(t.Context(), folderOf(t, map[string]string{"a.npz": damaged}))
	require.ErrorContains(t, err, "checksum")
}

func FuzzArrayPair(f *testing.F) {
	for _, pair := range []string{"protocol0", "protocol2-lists", "protocol3-python", "protocol5-fortran"} {
		dir := fixtures + "directions/" + pair
		f.Add(contentOf(f, dir+"/X_test.pkl"), contentOf(f, dir+"/y_test.pkl"))
	}
	f.Add(contentOf(f, fixtures+"directions/npy-pair/train_data.npy"), contentOf(f, fixtures+"directions/npy-pair/train_labels.npy"))
	f.Add(contentOf(f, fixtures+"directions/dict.npy"), "")
	f.Add(contentOf(f, fixtures+"times/float64-stored.npz"), "")
	f.Fuzz(func(t *testing.T, x, y string) {
		set, _ := Load(t.Context(), folderOf(t, map[string]string{"X_a.pkl": x, "y_a.pkl": y}))
		require.NoError(t, set.Validate())
	})
}
