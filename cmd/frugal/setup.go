package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/internal/libtorch/setup"
)

func (a *app) setupCommand() *cobra.Command {
	var options setup.Options
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Install or adopt libtorch",
		Long: `Install or adopt libtorch, which training and attacks need. It is quick when already done.

Without --libtorch or --url, it installs conda-forge's build with micromamba, mamba or conda,
or else downloads PyTorch's own zip. It also needs a C++ compiler and Go.

Everything goes into $FRUGAL_HOME, by default ~/.cache/frugal, which takes about 1 GB. Run it again after an upgrade.`,
		Example: "  frugal setup",
		Args:    onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := a.setUp(cmd.Context(), options)
			if err != nil {
				return err
			}
			state := "already set up"
			if result.Installed || result.Compiled {
				state = "ready"
			}
			return a.print(result, table{{"libtorch", result.Libtorch.String()}, {"state", state}})
		},
	}
	cmd.Flags().StringVar(&options.Libtorch, "libtorch", "", "adopt the libtorch in `DIR`")
	cmd.Flags().BoolVar(&options.CUDA, "cuda", false, "require a build for NVIDIA GPUs")
	cmd.Flags().StringVar(&options.URL, "url", "", "download libtorch's zip from `URL`")
	cmd.Flags().StringVar(&options.SHA256, "sha256", "", "the `DIGEST` that the zip must have")
	return cmd
}

// setUp runs the set-up with its log and progress on standard error.
func (a *app) setUp(ctx context.Context, options setup.Options) (setup.Result, error) {
	const megabyte = 1_000_000
	download := a.console.progress("megabytes downloaded")
	options.Log = a.log
	options.Progress = func(done, total int64) { download.count(int(done/megabyte), int(total/megabyte)) }
	return setup.Run(ctx, options)
}
