package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/libtorch/torchtest"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "frugal" {
		main()
	}
	torchtest.Main(m)
}

// putOnPath lets the test's child processes run the command frugal, which is this binary under another name.
func putOnPath(t *testing.T) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.Symlink(self, filepath.Join(dir, "frugal")))
	t.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

func TestFirstSignalCancelsAndALaterOneKills(t *testing.T) {
	const childVariable = "FRUGAL_TEST_SIGNAL_CHILD"
	if os.Getenv(childVariable) != "" {
		ctx := interruptible()
		fmt.Println("ready")
		<-ctx.Done()
		fmt.Println("cancelled")
		_, _ = io.Copy(io.Discard, os.Stdin) // a clean-up that hangs
		return
	}

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1")
	_, err := child.StdinPipe()
	require.NoError(t, err)
	stdout, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	lines := bufio.NewScanner(stdout)

	lines.Scan()
	require.Equal(t, "ready", lines.Text())
	require.NoError(t, child.Process.Signal(os.Interrupt))
	lines.Scan()
	require.Equal(t, "cancelled", lines.Text())

	go func() {
		for child.Process.Signal(syscall.SIGTERM) == nil {
			time.Sleep(20 * time.Millisecond)
		}
	}()
	assert.EqualError(t, child.Wait(), "signal: terminated")
}
