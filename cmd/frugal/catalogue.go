package main

import "github.com/frugal-wf/frugal/defenses"

// catalogue returns every defence that --defense accepts. The flags are for those that run a network.
func (a *app) catalogue(_ computeFlags) defenses.Catalogue {
	return defenses.Builtin()
}
