// Package libtorch finds the shared object through which frugal calls libtorch.
//
// It only reads the disk. Package setup installs libtorch and compiles the object.
package libtorch

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
)

// ErrNotSetUp means that set-up has not run, or that libtorch or frugal has changed since it did.
var ErrNotSetUp = errors.New("libtorch is not set up")

// Locate returns the path of the shared object that was compiled for this program's shim and for the libtorch that
// set-up chose. Without one, its error wraps [ErrNotSetUp] and names the command to run.
func Locate() (string, error) {
	_, object, err := InUse()
	return object, err
}

// InUse is [Locate], and also describes the libtorch.
func InUse() (_ Install, object string, _ error) {
	cache, err := UserCache()
	if err != nil {
		return Install{}, "", notSetUp(err)
	}
	install, err := cache.Chosen()
	if err != nil {
		return Install{}, "", notSetUp(err)
	}
	object = cache.Object(install)
	if _, err := os.Stat(object); err != nil {
		return Install{}, "", notSetUp(fmt.Errorf("this version of frugal has no shim compiled for %s", install))
	}
	return install, object, nil
}

func notSetUp(cause error) error {
	var dependencies []*debug.Module
	if info, ok := debug.ReadBuildInfo(); ok {
		dependencies = info.Deps
	}
	return fmt.Errorf("%w (%w): run `frugal setup` or, from a module that imports frugal, `%s`", ErrNotSetUp, cause, setupCommand(dependencies))
}

// setupCommand runs the set-up of the frugal that this program was built with. The importing module's go.sum lacks the
// command line's dependencies, so the command must either name a version or be allowed to add them.
func setupCommand(dependencies []*debug.Module) string {
	const module = "github.com/frugal-wf/frugal"
	for _, dependency := range dependencies {
		if dependency.Path == module && dependency.Replace == nil && strings.HasPrefix(dependency.Version, "v") {
			return "go run " + module + "/cmd/frugal@" + dependency.Version + " setup"
		}
	}
	return "go run -mod=mod " + module + "/cmd/frugal setup"
}
