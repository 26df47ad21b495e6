package libtorch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/frugal-wf/frugal/internal/cgo/shim"
)

// The GoTorch whose C++ wrapper goes into the shared object. A test keeps it equal to go.mod's.
const (
	GoTorchModule  = "github.com/wangkuiyi/gotorch"
	GoTorchVersion = "v0.0.0-20201028015551-9afed2f3ad7b"
)

// CompileFlags are the compiler's flags that depend on no path. They are here because they are part of the cache's key.
const CompileFlags = "-std=c++20 -O1 -fPIC -shared -pipe -w -Wfatal-errors -fvisibility-inlines-hidden " +
	// A symbol that libtorch lacks fails the set-up, rather than the first call.
	"-Wl,-z,defs " +
	// libtorch's libraries register their operators on being loaded, though no symbol refers to them.
	"-Wl,--no-as-needed " +
	// RPATH, unlike RUNPATH, wins over another libtorch in LD_LIBRARY_PATH.
	"-Wl,--disable-new-dtags"

// ErrNoChoice means that no set-up has finished in a cache.
var ErrNoChoice = errors.New("no set-up has finished")

// Cache is the absolute path of the folder that set-up fills.
type Cache string

// UserCache returns $FRUGAL_HOME, or else the folder frugal in the user's cache folder. It may not exist yet.
func UserCache() (Cache, error) {
	dir := os.Getenv("FRUGAL_HOME")
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache folder, so set FRUGAL_HOME: %w", err)
		}
		dir = filepath.Join(base, "frugal")
	}
	dir, err := filepath.Abs(dir)
	return Cache(dir), err
}

// Path returns the path of a file in the cache.
func (c Cache) Path(elem ...string) string {
	return filepath.Join(string(c), filepath.Join(elem...))
}

// ChoiceFile returns the path of the file whose one line is the folder of the libtorch in use.
func (c Cache) ChoiceFile() string { return c.Path("libtorch.path") }

// Chosen returns the libtorch in use, as it is on the disk now.
func (c Cache) Chosen() (Install, error) {
	line, err := os.ReadFile(c.ChoiceFile())
	if errors.Is(err, fs.ErrNotExist) {
		return Install{}, fmt.Errorf("%w in %s", ErrNoChoice, c)
	}
	if err != nil {
		return Install{}, err
	}
	dir := strings.TrimSuffix(string(line), "\n")
	if !filepath.IsAbs(dir) {
		return Install{}, fmt.Errorf("%s does not name a folder", c.ChoiceFile())
	}
	install, err := Inspect(dir)
	if err != nil {
		return Install{}, fmt.Errorf("the libtorch chosen earlier has moved or changed: %w", err)
	}
	return install, nil
}

// Object returns where the shared object for this libtorch belongs. The name depends on all that the object is made
// from, so that a stale one is never found, and different versions of frugal can share a cache.
func (c Cache) Object(install Install) string {
	return c.Path("shim", objectName(install, GoTorchVersion, shim.Source))
}

func objectName(install Install, goTorchVersion, shimSource string) string {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %t %d %q %q %q",
		install.Dir, install.Version, install.CUDA, install.size, goTorchVersion, CompileFlags, shimSource))
	return fmt.Sprintf("libfrugal-%x.so", key[:12])
}
