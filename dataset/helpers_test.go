package dataset

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
)

const fixtures = "../testdata/dataset/"

// folderOf makes a folder with the given files.
func folderOf(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}

// filesIn is the reverse of folderOf. A folder inside has no content.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := make(map[string]string)
	for _, entry := range entries {
		files[entry.Name()] = ""
		if !entry.IsDir() {
			files[entry.Name()] = contentOf(t, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

func contentOf(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func mustLoad(t *testing.T, paths ...string) (Set, Source) {
	t.Helper()
	set, sources, err := Reader{}.Load(t.Context(), paths...)
	require.NoError(t, err)
	require.NoError(t, set.Validate())
	return set, sources[0]
}

func namesAndSites(set Set) (names, sites []string) {
	for _, t := range set {
		names, sites = append(names, t.Name), append(sites, t.Site)
	}
	return names, sites
}

// fileOf makes one file, in a folder called "folder".
func fileOf(t testing.TB, name, content string) string {
	t.Helper()
	return filepath.Join(folderOf(t, map[string]string{"folder/" + name: content}), "folder", name)
}

func gzipped(t testing.TB, content string) string {
	t.Helper()
	var file strings.Builder
	w, err := gzip.NewWriterLevel(&file, gzip.BestSpeed)
	require.NoError(t, err)
	_, err = io.WriteString(w, content)
	require.NoError(t, errors.Join(err, w.Close()))
	return file.String()
}

func zstandard(t testing.TB, content string) string {
	t.Helper()
	w, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	return string(w.EncodeAll([]byte(content), nil))
}

func zipOf(t testing.TB, files map[string]string) string {
	t.Helper()
	var file strings.Builder
	w := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		member, err := w.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(member, files[name])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return file.String()
}

func tarOf(t testing.TB, files map[string]string) string {
	t.Helper()
	var file strings.Builder
	w := tar.NewWriter(&file)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name])), Mode: 0o644}))
		_, err := io.WriteString(w, files[name])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return file.String()
}

func skippedNames(source Source) []string {
	var names []string
	for _, s := range source.Skipped {
		names = append(names, s.Name)
	}
	return names
}
