package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/attacks"
)

const helpWidth = 120

const rootHelp = `Train, apply and measure defences against website fingerprinting on Tor.

Start with frugal demo, which needs no data. With traces of your own, frugal data info says what is in them, and
frugal evaluate compares defences on them. Judge a defence only by an attacker who was retrained against it.

Results go to standard output, and progress to standard error. Shares are fractions: 0.3 is 30 %. The exit status is
1 after an error and 130 after Ctrl-C. Output appears whole or not at all, and replaces nothing without --force.`

const pathHelp = `A data set is a folder, an archive or a file, and its format is recognised. The simplest is a folder with a file
per load, named SITE-N, and a line per cell: its time in seconds, then 1 if it is outgoing or -1 if incoming.
Packet captures, npz, npy and pickle files, and the logs of other tools are read too.`

// keysHelp gives the keys of the defences, with times in seconds.
const keysHelp = `Their keys, with times in seconds:
  random, dump   overhead: outgoing dummies per cell (0.3), put anywhere or all at the start; both need whole traces
  random-live    overhead: the same, sent as the load goes
  wtf-pad        persistence*: how unlikely its fake bursts are to end (1)
  front          preset: t1 or t2; n*: the most dummies from each end (1700); wmin, wmax: their window (1, 14)
  tamaraw        preset: original or fast; out, in: the intervals between cells (0.04, 0.012); l: what the totals are
                 rounded up to (100); speed*: a factor on both rates (1)
  cs-buflo       interval: the shortest mean interval between cells (0.0625)
  regulator      preset: heavy or light; r: a surge's first rate (277); d: its share after a second (0.94); t: seconds'
                 worth of cells that start a surge (3.55); n*: the most dummies (3550); u: cells received for each one
                 sent (3.95); c: the longest wait of an outgoing cell (1.77)
  duplex         preset: standard, lean or no-delay; or model: a policy from frugal train. For another
                 overhead, or another delay, train one
  duplex-sketch  duplex's untrained control; gain*: a factor on its rates (1); noise: their spread (0.3); idle: how long
                 it pads a silence (4)
  frugal-online, palette, surakav
                 model: the file from frugal train; and the flags of frugal train that say how it runs
In place of a key with a *, overhead=SHARE fits that key to a bandwidth cost.`

// explainTerms adds to the help of cmd, and of the commands below it, what its data sets and specs may be.
func (a *app) explainTerms(cmd *cobra.Command) {
	paragraphs := []string{cmp.Or(cmd.Long, cmd.Short+".")}
	if cmd.Flags().Lookup("level") != nil { // every command that reads traces has it
		paragraphs = append(paragraphs, pathHelp)
	}
	if flag := cmd.Flags().Lookup("defense"); flag != nil && strings.Contains(flag.Usage, "`SPEC`") {
		keys := "frugal defend --help gives their keys."
		if cmd.Name() == "defend" {
			keys = keysHelp
		}
		paragraphs = append(paragraphs, "SPEC is a file from frugal train, or name[:key=value,...]. The names are:\n"+
			inLines(a.catalogue(attacks.Compute{}).Names())+keys)
	}
	cmd.Long = strings.Join(paragraphs, "\n\n")
	for _, below := range cmd.Commands() {
		a.explainTerms(below)
	}
}

// inLines lists names on indented lines.
func inLines(names []string) (text string) {
	const perLine = 8
	for line := range slices.Chunk(names, perLine) {
		text += "  " + strings.Join(line, ", ") + "\n"
	}
	return text
}

// wrapFlags breaks the long descriptions of flags.
func wrapFlags(root *cobra.Command) {
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", fmt.Sprintf(".FlagUsagesWrapped %d ", helpWidth)))
}
