package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/internal/atomicfile"
)

// outputFile is a file that a command writes, and whether it may replace one.
type outputFile struct {
	path  string
	force bool
}

// addFlags adds the required --out, and --force.
func (o *outputFile) addFlags(cmd *cobra.Command, usage string) {
	addRequiredFlag(cmd, &o.path, "out", usage)
	addForceFlag(cmd, &o.force)
}

// check refuses, before any long work, a file that could not be written or that is one of the inputs.
func (o *outputFile) check(inputs ...[]string) error {
	if err := checkSparesInputs(o.path, slices.Concat(inputs...)); err != nil {
		return err
	}
	return atomicfile.Check(o.path, o.force)
}
