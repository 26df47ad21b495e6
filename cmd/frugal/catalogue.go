package main

import (
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/frugal"
	"github.com/frugal-wf/frugal/online"
)

// catalogue returns every defence that --defense accepts. The flags are for those that run a network.
func (a *app) catalogue(compute frugal.Compute) defenses.Catalogue {
	catalogue := defenses.Builtin()
	catalogue.AddLoader(frugal.FileKind, func(path string) (defenses.Defense, error) { return frugal.Load(path, compute) })
	online.AddTo(&catalogue)
	return catalogue
}
