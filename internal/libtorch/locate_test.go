package libtorch

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/libtorch/internal/faketorch"
)

func TestLocateNoticesChanges(t *testing.T) {
	for name, test := range map[string]struct {
		change func(cache Cache, install Install) error
		want   string
	}{
		"never set up":   {func(c Cache, _ Install) error { return os.RemoveAll(string(c)) }, "no set-up has finished"},
		"choice emptied": {func(c Cache, _ Install) error { return os.Truncate(c.ChoiceFile(), 0) }, "does not name a folder"},
		"object deleted": {func(c Cache, i Install) error { return os.Remove(c.Object(i)) }, "no shim compiled for libtorch 2.10.0"},
		"moved":          {func(_ Cache, i Install) error { return os.Rename(i.Dir, i.Dir+"2") }, "has moved or changed"},
		"rebuilt":        {func(_ Cache, i Install) error { return os.Truncate(filepath.Join(i.LibDir(), coreLibrary), 9) }, "no shim"},
		"upgraded": {func(_ Cache, i Install) error {
			faketorch.Write(t, i.Dir, "2.12.0")
			return nil
		}, "no shim compiled for libtorch 2.12.0"},
	} {
		t.Run(name, func(t *testing.T) {
			cache := Cache(t.TempDir())
			t.Setenv("FRUGAL_HOME", string(cache))
			install, err := Inspect(faketorch.Write(t, t.TempDir(), "2.10.0"))
			require.NoError(t, err)
			require.NoError(t, os.Mkdir(cache.Path("shim"), 0o755))
			require.NoError(t, os.WriteFile(cache.Object(install), nil, 0o644))
			require.NoError(t, os.WriteFile(cache.ChoiceFile(), []byte(install.Dir+"\n"), 0o644))
			object, err := Locate()
			require.NoError(t, err)
			assert.Equal(t, cache.Object(install), object)

			require.NoError(t, test.change(cache, install))
			_, err = Locate()
			require.ErrorIs(t, err, ErrNotSetUp)
			for _, want := range []string{test.want, "`frugal setup`", "`go run -mod=mod github.com/frugal-wf/frugal/cmd/frugal setup`"} {
				assert.ErrorContains(t, err, want)
			}
		})
	}
}

func TestObjectNameDependsOnEveryInput(t *testing.T) {
	names := map[string]bool{
		objectName(Install{}, "", ""):             true,
		objectName(Install{Dir: "x"}, "", ""):     true,
		objectName(Install{Version: "x"}, "", ""): true,
		objectName(Install{CUDA: true}, "", ""):   true,
		objectName(Install{size: 1}, "", ""):      true,
		objectName(Install{}, "x", ""):            true,
		objectName(Install{}, "", "x"):            true,
	}
	assert.Len(t, names, 7)
}

func TestUserCache(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems name their cache folder differently")
	}
	t.Setenv("FRUGAL_HOME", "")
	t.Setenv("XDG_CACHE_HOME", "/var/cache")
	cache, err := UserCache()
	require.NoError(t, err)
	assert.Equal(t, Cache("/var/cache/frugal"), cache)

	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("HOME", "")
	_, err = Locate()
	assert.ErrorContains(t, err, "set FRUGAL_HOME")
}

func TestGoTorchVersionIsGoMods(t *testing.T) {
	goMod, err := os.ReadFile("../../go.mod")
	require.NoError(t, err)
	assert.Contains(t, string(goMod), GoTorchModule+" "+GoTorchVersion)
}
