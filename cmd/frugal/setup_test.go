package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSetupRejectsBadOptions(t *testing.T) {
	t.Setenv("FRUGAL_HOME", t.TempDir())
	empty := t.TempDir()
	assert.Contains(t, fail(t, "setup", "--libtorch", empty), empty)
	assert.Contains(t, fail(t, "setup", "--libtorch", empty, "--url", "file:///libtorch.zip"), "not both")
	assert.Contains(t, fail(t, "setup", "--sha256", "abc"), "not a SHA-256 digest")
}
