package dataset

import (
	"os"
	"path/filepath"
	"testing"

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
	set, sources, err := LoadSources(t.Context(), paths...)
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
