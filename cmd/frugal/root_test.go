package main

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
)

func TestHelpListsTheCommands(t *testing.T) {
	for _, args := range [][]string{nil, {"--help"}, {"help"}} {
		assert.Contains(t, succeed(t, args...), "Write defended traces")
	}
	assert.Contains(t, succeed(t, "help", "data", "split"), "--valid")
}

func TestMistakesGetOneLine(t *testing.T) {
	for line, want := range map[string]string{
		"defnd --data x":          `unknown command "defnd" (frugal has: attack, `,
		"data inf x":              `unknown command "inf" (frugal data has: convert, info, split)`,
		"completion nonsense":     `unknown command "nonsense" (frugal completion has: bash, `,
		"help data inf":           `unknown command "inf" (frugal data has: `,
		"attack train --defense=": "--defense is empty",
		"defend --data x --data=": "--data is empty",
		"--frobnicate":            "unknown flag: --frobnicate",
		"data info":               "give the path of a data set (see frugal data info --help)",
		"defend --colour":         "unknown flag: --colour (see frugal defend --help)",
		"defend --data x":         `"defense", "out" not set`,
		"defend --data x y":       `unexpected argument "y"`,
		"defend --threads -1":     "give a number of cores",
		"defend --device tpu":     "choose one of auto, cpu, cuda",
		"defend --precision int8": "choose one of auto, float32",
		"data info \x1b[2Jgone":   `\x1b[2Jgone: no such file`,
	} {
		stderr := fail(t, strings.Fields(line)...)
		assert.Contains(t, stderr, want)
		assert.Regexp(t, `^frugal: .*\n$`, stderr)
	}
	assert.Equal(t, "a; b", explain(&cobra.Command{}, errors.Join(errors.New("a"), errors.New("b"))))
}

func TestInterruptionExits130AndWritesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	parent := t.TempDir()
	args := []string{"defend", "--data", folder(t, tinySet), "--defense", "none", "--out", filepath.Join(parent, "out")}
	var stdout, stderr strings.Builder
	assert.Equal(t, 130, run(ctx, args, &stdout, &stderr))
	assert.Equal(t, "frugal: interrupted\n", stderr.String())
	assert.Empty(t, contents(t, parent))
}
