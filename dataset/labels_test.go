package dataset

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/npy"
)

func TestAnySpellingOfLabelsGivesTheSameClasses(t *testing.T) {
	var names strings.Builder
	require.NoError(t, npy.WriteStrings(&names, []string{"site10", "site1", "site9", "site1"}))
	x := matrix(t, slices.Repeat(rows{{1, -1}}, 4))
	for spelling, y := range map[string]string{
		"floats":  matrix(t, rows{{2}, {0}, {1}, {0}}),
		"from 1":  matrix(t, rows{{3}, {1}, {2}, {1}}),
		"gaps":    matrix(t, rows{{100}, {5}, {20}, {5}}),
		"one-hot": matrix(t, rows{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}, {1, 0, 0}}),
		"names":   names.String(),
	} {
		set, _ := mustLoad(t, folderOf(t, map[string]string{"X_a.npy": x, "y_a.npy": y}))
		var classes []int
		for _, trace := range set {
			classes = append(classes, slices.Index(set.Sites(), trace.Site))
		}
		assert.Equal(t, []int{2, 0, 1, 0}, classes, spelling)
	}
}

func TestEmptyRecordsAreCountedAndNoClass(t *testing.T) {
	for _, name := range []string{"text", "none", "nan"} {
		set, source := mustLoad(t, fixtures+"empty-records/"+name+".npz")
		assert.Len(t, set, 3, name)
		assert.Equal(t, []string{"0", "2"}, set.Sites(), name)
		assert.Equal(t, 2, source.EmptyRecords, name)
	}
}

func TestDescribedButRefusedForTraining(t *testing.T) {
	x := rows{{1, -1}, {-1, 0}}
	for _, c := range []struct {
		path, why      string
		classes, cells int
	}{
		{pairOf(t, x, rows{{1, 1, 0, 0}, {0, 1, 1, 0}}), "a multi-tab set", 4, 3},
		{fileOf(t, "Y_te.npy", matrix(t, rows{{4}, {7}})), "labels alone", 2, 0},
		{filepath.Dir(fileOf(t, "y_onehot.npy", matrix(t, rows{{0, 1}, {0, 1}}))), "labels alone", 1, 0},
		{fileOf(t, "loads.npy", matrix(t, x)), "traces without labels", 0, 3},
	} {
		d, err := Reader{}.Describe(t.Context(), c.path)
		require.NoError(t, err)
		assert.Equal(t, []int{2, c.classes, c.cells}, []int{d.Traces, d.Classes, d.Cells}, c.why)
		assert.Contains(t, d.Sources[0].Unusable, c.why)
		_, err = Load(t.Context(), c.path)
		require.ErrorContains(t, err, c.why)
	}
}

func TestListsByPage(t *testing.T) {
	set, _ := mustLoad(t, fixtures+"pages/mon.pkl", fixtures+"pages/versions.pkl", fixtures+"pages/others.pkl")
	_, sites := namesAndSites(set)
	assert.Equal(t, []string{"0", "0", "9", "10", "7", "7", "7", Unmonitored, Unmonitored}, sites)
	require.Equal(t, 1100, set[0].Len())
	assert.Equal(t, []Direction{-1, 1, 1, -1}, set[0].Directions[:4])
	assert.Equal(t, 1099.0/8, set[0].Times[1099])
	assert.Equal(t, Trace{Name: "10-0", Site: "10", Directions: []Direction{1, -1}, Times: []float64{0, 0.5}}, set[3])

	set, _, err := Reader{PagesPerSite: 10}.Load(t.Context(), fixtures+"pages/mon.pkl")
	require.NoError(t, err)
	names, _ := namesAndSites(set)
	assert.Equal(t, []string{"0-0", "0-1", "0-2", "1-0"}, names)

	set, _, err = Reader{Unmonitored: "10"}.Load(t.Context(), fixtures+"pages/mon.pkl")
	require.NoError(t, err)
	assert.Equal(t, []string{"0", "9", Unmonitored}, set.Sites())
}

func TestDuplicates(t *testing.T) {
	long := slices.Repeat([]Direction{1, -1}, MinCells)
	early, late := make([]float64, len(long)), slices.Repeat([]float64{1}, len(long))
	set := Set{
		{Directions: long, Times: early}, {Directions: long, Times: late}, {Site: "other", Directions: long, Times: early},
		{Directions: long[1:]}, {Directions: long[1:]}, {Directions: long[1:]}, {Directions: long[:3]}, {Directions: long[:3]},
	}
	assert.Equal(t, 3, set.Duplicates())
}
