// Package libtorch finds the shared object through which frugal calls libtorch.
//
// It only reads the disk. Package setup installs libtorch and compiles the object.
package libtorch

import (
	"errors"
	"fmt"
	"os"
)

// ErrNotSetUp means that set-up has not run, or that libtorch or frugal has changed since it did.
var ErrNotSetUp = errors.New("libtorch is not set up")

// Locate returns the path of the shared object that was compiled for this program's shim and for the libtorch that
// set-up chose. Without one, its error wraps [ErrNotSetUp] and names the command to run.
func Locate() (string, error) {
	cache, err := UserCache()
	if err != nil {
		return "", notSetUp(err)
	}
	install, err := cache.Chosen()
	if err != nil {
		return "", notSetUp(err)
	}
	object := cache.Object(install)
	if _, err := os.Stat(object); err != nil {
		return "", notSetUp(fmt.Errorf("this version of frugal has no shim compiled for %s", install))
	}
	return object, nil
}

func notSetUp(cause error) error {
	return fmt.Errorf("%w (%w): run `frugal setup` or, from a module that imports frugal, "+
		"`go run github.com/frugal-wf/frugal/cmd/frugal setup`", ErrNotSetUp, cause)
}
