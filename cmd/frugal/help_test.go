package main

import (
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/attacks"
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
