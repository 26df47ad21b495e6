package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/attacks"
)

type attackImportFlags struct {
	from     string
	examples []string
	open     bool
	out      outputFile
	config   attacks.Config
}

func (a *app) attackImportCommand() *cobra.Command {
	var flags attackImportFlags
	cmd := &cobra.Command{
		Use:   "import --attack NAME --from FILE.pth --out FILE",
		Short: "Convert a checkpoint from WFlib or the FRUGAL authors' code",
		Long: `Convert a PyTorch checkpoint into a file that frugal attack test accepts. Its labels are 0 to C - 1.
The networks are: ` + strings.Join(attacks.Networks(), ", ") + ".",
		Example: "  frugal attack import --attack awf --from max_f1.pth --out awf.model",
		Args:    onlyFlags,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.attackImport(cmd.Context(), flags) },
	}
	addRequiredFlag(cmd, &flags.config.Attack, "attack", "the network's `NAME`")
	addRequiredFlag(cmd, &flags.from, "from", "the checkpoint, `FILE.pth`")
	flags.out.addFlags(cmd, "write the model to `FILE`")
	cmd.Flags().StringArrayVar(&flags.examples, "examples", nil, "for WFlib's tf, the labelled traces at `PATH` that vote")
	a.addReadFlags(cmd)
	cmd.Flags().BoolVar(&flags.open, "open-world", false, "the last class is the unmonitored one")
	addSettingFlags(cmd, &flags.config, "variant", "input", "input-length", "neighbours")
	addComputeFlags(cmd, &flags.config.Compute)
	return cmd
}

func (a *app) attackImport(ctx context.Context, flags attackImportFlags) (err error) {
	if err := flags.out.check([]string{flags.from}, flags.examples); err != nil {
		return err
	}
	if len(flags.examples) > 0 {
		if flags.config.Data, err = a.loadData(ctx, flags.examples); err != nil {
			return err
		}
	}
	model, err := attacks.Import(ctx, flags.from, flags.config, flags.open)
	if err != nil {
		return err
	}
	if err := model.Save(flags.out.path, flags.out.force); err != nil {
		return err
	}
	variant, classes := model.Config().Variant, len(model.Sites())
	return a.print(map[string]any{"attack": model.Name(), "variant": variant, "classes": classes, "out": flags.out.path},
		table{{"attack", strings.TrimSpace(model.Name() + " " + variant)}, {"classes", strconv.Itoa(classes)}, {"written to", flags.out.path}})
}
