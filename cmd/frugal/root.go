package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/dataset"
)

const (
	exitOK          = 0
	exitError       = 1
	exitInterrupted = 130
)

// app is what the commands of one run share.
type app struct {
	stdout  io.Writer
	console *console
	log     *slog.Logger
	json    bool
	// reader holds the flags that every load of the command obeys.
	reader dataset.Reader
}

// run carries out one command line and returns its exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0)) // undoes --threads
	a := &app{stdout: stdout, console: newConsole(stderr)}
	defer a.console.clearStatus()

	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)
	addCobrasCommands(root)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	a.console.println("frugal: " + explain(cmd, err))
	if ctx.Err() != nil {
		return exitInterrupted
	}
	return exitError
}

func (a *app) rootCommand() *cobra.Command {
	root := commandGroup("frugal", "Train, apply and measure website-fingerprinting defences",
		a.setupCommand(),
		a.demoCommand(),
		a.dataCommand(),
		a.trainCommand(),
		a.importCommand(),
		a.defendCommand(),
		a.replayCommand(),
		a.attackCommand(),
		a.estimateCommand(),
		a.evaluateCommand(),
		a.versionCommand(),
	)
	root.Long, root.Version = rootHelp, version()
	a.explainTerms(root)
	a.addCompletions(root)
	wrapFlags(root)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(usageError)

	var verbose bool
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as one JSON object")
	root.PersistentFlags().BoolVarP(&verbose, "verbose", "v", false, "log details too")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		a.log = newLogger(a.console, verbose)
		limitCores(cmd)
		return refuseEmptyFlags(cmd)
	}
	return root
}

// addCobrasCommands adds completion and help, and has them refuse unknown names too. It must follow SetOut.
func addCobrasCommands(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			makeGroup(cmd)
		case "help":
			cmd.Args = func(_ *cobra.Command, names []string) error {
				topic, rest, err := root.Find(names)
				if err != nil || !topic.HasSubCommands() {
					return err
				}
				return topic.ValidateArgs(rest)
			}
		}
	}
}

// commandGroup returns a command that only holds others.
func commandGroup(name, summary string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: summary}
	group.AddCommand(commands...)
	makeGroup(group)
	return group
}

// makeGroup has a group refuse a command that it lacks. Left to itself, cobra answers with help and success.
func makeGroup(group *cobra.Command) {
	group.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		var names []string
		for _, known := range group.Commands() {
			names = append(names, known.Name())
		}
		return fmt.Errorf("unknown command %q (%s has: %s)", args[0], group.CommandPath(), strings.Join(names, ", "))
	}
	group.RunE = func(*cobra.Command, []string) error { return group.Help() }
	group.Flags().SetInterspersed(false) // the flags after a mistyped command are not the mistake
}

// onlyFlags is the Args of a command that takes no other arguments.
func onlyFlags(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usageError(cmd, fmt.Errorf("unexpected argument %q", args[0]))
	}
	return nil
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
}

// explain puts an error on one line, in the terms of the command line.
func explain(cmd *cobra.Command, err error) string {
	text := strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; ")
	force := cmd.Flags().Lookup(forceFlag)
	switch {
	case errors.Is(err, context.Canceled):
		return strings.ReplaceAll(text, context.Canceled.Error(), "interrupted")
	case force != nil && !force.Changed && (errors.Is(err, fs.ErrExist) || errors.Is(err, dataset.ErrNotEmpty)):
		return text + " (--force replaces it)"
	default:
		return text
	}
}
