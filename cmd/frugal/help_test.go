package main

import (
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/jobs"
)

// leafCommands returns the commands that do something.
func leafCommands(group *cobra.Command) (leaves []*cobra.Command) {
	for _, cmd := range group.Commands() {
		if !cmd.HasSubCommands() {
			leaves = append(leaves, cmd)
		}
		leaves = append(leaves, leafCommands(cmd)...)
	}
	return leaves
}

func TestEachHelpHasAnExampleAndExplainsItsTerms(t *testing.T) {
	for _, cmd := range leafCommands(new(app).rootCommand()) {
		help := succeed(t, append(strings.Fields(cmd.CommandPath())[1:], "--help")...)
		assert.Contains(t, help, "Examples:\n  "+cmd.CommandPath())
		assert.Equal(t, strings.Contains(help, "SPEC"), strings.Contains(help, "SPEC is a file"), cmd.CommandPath())
		assert.Equal(t, strings.Contains(help, " PATH") || strings.Contains(help, " IN..."), strings.Contains(help, "data set is a folder"), cmd.CommandPath())
	}
}

func TestDefendHelpHasEveryKey(t *testing.T) {
	catalogue := new(app).catalogue(attacks.Compute{})
	for _, name := range catalogue.Names() {
		_, err := catalogue.Open(name + ":unknown=1")
		require.Error(t, err)
		_, keys, _ := strings.Cut(strings.TrimSuffix(err.Error(), ")"), "valid keys: ")
		entry := regexp.MustCompile(`(?m)^  (\S+, )*` + name + `([, ].*)?$(\n   .*)*`).FindString(keysHelp)
		assert.True(t, entry != "" || name == "none", "the help lacks %s", name)
		for key := range strings.SplitSeq(keys, ", ") {
			if key != "" && (key != "overhead" || !strings.Contains(entry, "*")) {
				assert.Regexp(t, ` `+key+`\*?[:,]`, entry, name)
			}
		}
	}
}

// Giving a key its stated default must change nothing, and giving it half of that must.
func TestDefendHelpStatesTheTrueDefaults(t *testing.T) {
	catalogue := new(app).catalogue(attacks.Compute{})
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 2, Visits: 2, MeanCells: 3000})
	defend := func(spec string) string {
		defense, err := catalogue.Open(spec)
		require.NoError(t, err)
		defended, err := defense.Defend(t.Context(), traces, defenses.Draw{})
		require.NoError(t, err)
		return jobs.Digest(defended)
	}
	entries, defaults := regexp.MustCompile(`(?m)^  (\w[\w-]*).*(\n   .*)*`), regexp.MustCompile(`(\w+(?:, \w+)*)\*?: [^:(]*\(([^)]*)\)`)
	checked := 0
	for _, entry := range entries.FindAllStringSubmatch(keysHelp, -1) {
		for _, match := range defaults.FindAllStringSubmatch(entry[0], -1) {
			name, keys := entry[1], strings.Split(match[1], ", ")
			want := defend(name)
			for i, stated := range strings.Split(match[2], ", ") {
				value, err := strconv.ParseFloat(stated, 64)
				require.NoError(t, err)
				spec := name + ":" + keys[i] + "="
				assert.Equal(t, want, defend(spec+stated), spec+stated)
				assert.NotEqual(t, want, defend(fmt.Sprint(spec, value/2)), "these traces do not show what %s does", spec)
			}
			checked++
		}
	}
	assert.Equal(t, strings.Count(keysHelp, "("), checked, "a default is written in a form that this test does not read")
}

func TestCompletion(t *testing.T) {
	assert.Contains(t, succeed(t, "completion", "bash"), "__start_frugal")
	for line, want := range map[string]string{
		"attack te":                 "test\t",
		"defend --defense reg":      "regulator\n:0\n",
		"defend --defense ./":       ":0\n", // files
		"train --defense f":         "frugal\nfrugal-online\n",
		"train --recipe p":          "paper\n",
		"attack train --attack d":   "df\n",
		"data info --format p":      "pcap\n",
		"estimate --distance cosin": "cosine\n:4\n",
	} {
		assert.Contains(t, succeed(t, strings.Fields(cobra.ShellCompRequestCmd+" "+line)...), want, line)
	}
}

func TestVersionSaysWhetherLibtorchIsReady(t *testing.T) {
	result := succeedJSON(t, "version")
	assert.Equal(t, runtime.Version(), result["go"])
	assert.Contains(t, result["libtorch"], "dir")
	assert.Contains(t, succeed(t, "--version"), result["version"])
	t.Setenv("FRUGAL_HOME", t.TempDir())
	assert.Contains(t, succeed(t, "version"), "run frugal setup")
}
