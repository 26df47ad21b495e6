package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/ptspec"
	"github.com/frugal-wf/frugal/online"
	"github.com/frugal-wf/frugal/transport"
)

// defaultDefense runs when none is named. It must need no site label and no model file.
const defaultDefense = "regulator"

// The arguments of a Bridge line.
const (
	keyArg     = "key"
	defenseArg = "defense"
)

// openDefense returns the defence that the arguments name, and its spec.
func openDefense(args ptspec.Args, log logger) (transport.Defense, string, error) {
	spec, given := args[defenseArg]
	if !given {
		spec = defaultDefense
	}
	// A Bridge line is written by a stranger and read by many: it may neither reach into a disk nor tell of one.
	if strings.ContainsAny(spec, `/\`) {
		return transport.Defense{}, "", errors.New("put the model file in tor's pt_state folder, and give its name without a path")
	}
	catalogue := defenses.Builtin()
	online.AddTo(&catalogue)
	defense, err := transport.Open(catalogue, spec)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w (a model file belongs in tor's pt_state folder)", err)
	}
	if err == nil && defense.Name() == (defenses.None{}).Name() {
		log.printf(ptspec.Warning, "defense=none does not hide which site is visited")
	}
	return defense, spec, err
}
