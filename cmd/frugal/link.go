package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/defenses"
)

// addLinkFlags adds --propagate and --latency, which set the link that live defences are simulated over.
func addLinkFlags(cmd *cobra.Command, link *defenses.Link) {
	cmd.Flags().BoolVar(&link.Propagate, "propagate", false, "pass each delay on to the cells that answer the delayed one")
	cmd.Flags().Float64Var(&link.Latency, "latency", 0,
		fmt.Sprintf("the `SECONDS` from client to bridge (default 0, or %v with --propagate)", defenses.TorLatency))
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if link.Propagate && !cmd.Flags().Changed("latency") {
			link.Latency = defenses.TorLatency
		}
		return link.Check()
	}
}
