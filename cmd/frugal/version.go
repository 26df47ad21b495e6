package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/internal/libtorch"
)

type versionResult struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	// Libtorch is nil unless this version can use it.
	Libtorch *libtorch.Install `json:"libtorch"`
}

// version is the module's version or, in a build from a checkout, the one that Go makes from its commit.
func version() string {
	var recorded string
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = info.Main.Version
	}
	return cmp.Or(recorded, "(devel)")
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the versions of frugal, Go and libtorch",
		Example: "  frugal version --json",
		Args:    onlyFlags,
		RunE: func(*cobra.Command, []string) error {
			result := versionResult{Version: version(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
			state := "not set up for this version; run frugal setup"
			if install, _, err := libtorch.InUse(); err == nil {
				result.Libtorch, state = &install, install.String()
			}
			return a.print(result, table{{"frugal", result.Version}, {"built with", result.Go + " for " + result.Platform}, {"libtorch", state}})
		},
	}
}
