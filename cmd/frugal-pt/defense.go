package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	pt "gitlab.torproject.org/tpo/anti-censorship/pluggable-transports/goptlib"

	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/online"
	"github.com/frugal-wf/frugal/transport"
)

// defaultDefense runs when none is named. It must need no site label and no model file.
const defaultDefense = online.DuplexKind

// The arguments of a Bridge line.
const (
	keyArg     = "key"
	defenseArg = "defense"
)

// checkArgs refuses an argument that would otherwise be ignored.
func checkArgs(args pt.Args, known ...string) error {
	for _, key := range slices.Sorted(maps.Keys(args)) {
		if !slices.Contains(known, key) {
			return fmt.Errorf("unknown argument %q (valid: %s)", key, strings.Join(known, ", "))
		}
		if len(args[key]) > 1 {
			return fmt.Errorf("the argument %q is given twice", key)
		}
	}
	return nil
}

// openDefense returns the defence that the arguments name, and its spec.
func openDefense(args pt.Args) (transport.Defense, string, error) {
	spec, given := args.Get(defenseArg)
	if !given {
		spec = defaultDefense
	}
	// A Bridge line is written by a stranger and read by many: it may neither reach into a disk nor tell of one.
	if strings.ContainsAny(spec, `/\`) {
		return transport.Defense{}, "", errors.New("put the model file in tor's pt_state folder, and give its name without a path")
	}
	if unprintable.MatchString(spec) || strings.ContainsAny(spec, ` #"`) {
		return transport.Defense{}, "", fmt.Errorf("a Bridge line cannot carry %q; use printable ASCII without spaces, # or quotes", spec)
	}
	catalogue := defenses.Builtin()
	online.AddTo(&catalogue)
	defense, err := transport.Open(catalogue, spec)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w (a model file belongs in tor's pt_state folder)", err)
	}
	if err == nil && defense.Name() == (defenses.None{}).Name() {
		logWarning("defense=none does not hide which site is visited")
	}
	return defense, spec, err
}
