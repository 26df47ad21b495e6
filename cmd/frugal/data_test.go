package main

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDataInfo(t *testing.T) {
	data := folder(t, tinySet)
	assert.Subset(t, succeedJSON(t, "data", "info", data, "--threads", "1"),
		map[string]any{"traces": 3.0, "classes": 2.0, "cells": 6.0, "outgoing_cells": 2.0})
	assert.Contains(t, succeed(t, "data", "info", data), "traces              3\nclasses             2\n")
}

func TestSkippedFilesAreReported(t *testing.T) {
	files := maps.Clone(tinySet)
	files["README.md"] = "Collected in May.\n"
	var stdout, stderr strings.Builder
	require.Equal(t, exitOK, run(t.Context(), []string{"data", "info", folder(t, files)}, &stdout, &stderr))
	assert.Contains(t, stderr.String(), "not everything was read  skipped=1 first=README.md")
}
