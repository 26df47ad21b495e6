package main

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTablesAlignAndKeepNamesAsText(t *testing.T) {
	var stdout strings.Builder
	a := &app{stdout: &stdout, console: newConsole(io.Discard)}
	require.NoError(t, a.print(nil, table{{"site", "bücher"}, {"a\tb", "\x1b[31m\u009b\u202e\xff\n"}}))
	assert.Equal(t, "site  bücher\n"+`a\tb  \x1b[31m\u009b\u202e\xff\n`+"\n", stdout.String())
}

func TestLogLines(t *testing.T) {
	var stderr strings.Builder
	log := newLogger(newConsole(&stderr), false)
	log.Debug("hidden")
	log.Info("plain\x1b[2J")
	log.With("epoch", 3).WithGroup("loss").Info("trained", "actor", 0.123456, "sum", 123456.7)
	log.Warn("slow", "took", 1234567*time.Microsecond, "err", errors.New("a\nb"))
	assert.Equal(t, `plain\x1b[2J
trained  epoch=3 loss.actor=0.1235 loss.sum=123457
warning: slow  took=1.235s err="a\nb"
`, stderr.String())
}

func TestProgressInALogFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stderr strings.Builder
		steps := newConsole(&stderr).progress("steps")
		for done := 75; done <= 100; done++ { // resumed at 75
			steps.update(done, 100, "loss 2")
			time.Sleep(time.Second)
		}
		assert.Equal(t, "steps: 85 of 100 (85 %), 15s left, loss 2\nsteps: 95 of 100 (95 %), 5s left, loss 2\n", stderr.String())
	})
}

func TestProgressOnATerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stderr strings.Builder
		terminal := &console{out: &stderr, columns: func() int { return 15 }}
		steps := terminal.progress("steps")
		for done := range 5 {
			steps.update(done, -1, "cut to the width")
			time.Sleep(terminalInterval / 2)
		}
		terminal.println("a log line")
		assert.Equal(t, "steps: 2, cut "+eraseLine+"steps: 4, cut "+eraseLine+"a log line\n", stderr.String())
	})
}
