//go:build !linux

package setup

import "os/exec"

// bindLifetime only lets the package compile: Run refuses these systems before it starts a program.
func bindLifetime(*exec.Cmd) {}
