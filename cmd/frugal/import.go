package main

import (
	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/frugal"
)

func (a *app) importCommand() *cobra.Command {
	var (
		encoder, actor string
		out            outputFile
		config         frugal.Config
	)
	cmd := &cobra.Command{
		Use:   "import --encoder FILE.pth --actor FILE.pth --out FILE",
		Short: "Convert an agent that the FRUGAL authors' code trained",
		Long: `Convert the PyTorch checkpoints of the FRUGAL authors' encoder and actor into a file that --defense accepts.
The agent acts as in their code: it puts one dummy in each of its top blocks. The checkpoints do not hold the overhead.`,
		Example: "  frugal import --encoder state_encoder.pth --actor actor.pth --overhead 0.3 --out authors.frugal",
		Args:    onlyFlags,
		RunE: func(*cobra.Command, []string) error {
			if err := out.check([]string{encoder, actor}); err != nil {
				return err
			}
			agent, err := frugal.Import(encoder, actor, config)
			if err != nil {
				return err
			}
			if err := agent.Save(out.path, out.force); err != nil {
				return err
			}
			return a.print(map[string]any{"out": out.path, "overhead": agent.Overhead()},
				table{{"overhead", percent(agent.Overhead())}, {"written to", out.path}})
		},
	}
	addRequiredFlag(cmd, &encoder, "encoder", "the encoder's checkpoint, `FILE.pth`")
	addRequiredFlag(cmd, &actor, "actor", "the actor's checkpoint, `FILE.pth`")
	out.addFlags(cmd, "write the agent to `FILE`")
	addSettingFlags(cmd, &config, "overhead", "input-length", "block-size", "blocks-per-step", "hidden")
	return cmd
}
