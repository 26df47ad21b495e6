package estimator

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/zipfile"
)

func TestLoadFeatures(t *testing.T) {
	for name, want := range map[string][]string{
		"hashes":  {"4611686018427387905", "4611686018427387904", dataset.Unmonitored},
		"names":   {"bücher.de", "a", dataset.Unmonitored},
		"objects": {"bücher.de", "7", dataset.Unmonitored},
	} {
		f, err := LoadFeatures(t.Context(), "testdata/"+name+".npz")
		require.NoError(t, err)
		assert.Equal(t, want, f.Labels)
		assert.Equal(t, [][]float32{{0}, {1}, {2}}, f.Rows)
	}
	for name, want := range map[string]string{
		"fractions.npz":  "y: row 1: the label is neither",
		"one-hot.npz":    "want one label per row",
		"other-keys.npz": `it has ["features" "y"]`,
		"expected.json":  "want an .npz file",
	} {
		_, err := LoadFeatures(t.Context(), "testdata/"+name)
		require.ErrorContains(t, err, want)
	}
}

// FuzzLoadFeatures changes the arrays inside the archive, since the checksum would stop any change to the archive itself.
func FuzzLoadFeatures(f *testing.F) {
	for _, name := range []string{"hashes", "names", "objects", "one-hot"} {
		archive, err := zip.OpenReader("testdata/" + name + ".npz")
		require.NoError(f, err)
		x, err := zipfile.ReadAll(archive.File[0])
		require.NoError(f, err)
		y, err := zipfile.ReadAll(archive.File[1])
		require.NoError(f, err)
		f.Add(x, y)
		require.NoError(f, archive.Close())
	}
	path := filepath.Join(f.TempDir(), "features.npz")
	f.Fuzz(func(t *testing.T, x, y []byte) {
		var content bytes.Buffer
		archive := zip.NewWriter(&content)
		for name, array := range map[string][]byte{"X.npy": x, "y.npy": y} {
			w, err := archive.CreateHeader(&zip.FileHeader{Name: name})
			require.NoError(t, err)
			_, err = w.Write(array)
			require.NoError(t, err)
		}
		require.NoError(t, archive.Close())
		require.NoError(t, os.WriteFile(path, content.Bytes(), 0o666))
		if features, err := LoadFeatures(t.Context(), path); err == nil {
			require.LessOrEqual(t, len(features.Rows), len(x), "a small file must not make many rows")
			require.LessOrEqual(t, len(features.Labels), len(y))
		}
	})
}
