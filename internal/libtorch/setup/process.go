package setup

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	heartbeat  = 10 * time.Second // between signs of life from a long step
	errorLines = 30               // of a failed program's output that go into the error
)

// run runs a program in the scratch folder and returns its standard output.
func (j *job) run(ctx context.Context, program string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = j.scratch, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), "TMPDIR="+j.scratch, "GOWORK=off")
	cmd.WaitDelay = time.Second
	bindLifetime(cmd)
	j.Log.Debug("running", "command", cmd.String())

	done := make(chan error)
	go func() {
		// The system kills the child when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		done <- cmd.Run()
	}()
	name, start := filepath.Base(program), time.Now()
	for beat := time.Tick(heartbeat); ; {
		select {
		case <-beat:
			j.Log.Info("still running", "program", name, "elapsed", time.Since(start).Round(time.Second))
		case err := <-done:
			if ctx.Err() != nil {
				return "", ctx.Err()
			}
			if err != nil {
				return "", fmt.Errorf("%s: %w\n%s", name, err, lastLines(stdout.String()+stderr.String()))
			}
			return stdout.String(), nil
		}
	}
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-errorLines):], "\n")
}
