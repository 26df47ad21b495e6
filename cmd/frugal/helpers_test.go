package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// succeed runs a command line that must work, and returns its standard output.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	require.Equal(t, exitOK, run(t.Context(), args, &stdout, &stderr), stderr.String())
	return stdout.String()
}

// succeedJSON runs a command line with --json, and returns the one object that it must print.
func succeedJSON(t *testing.T, args ...string) map[string]any {
	t.Helper()
	var result map[string]any
	require.NoError(t, json.Unmarshal([]byte(succeed(t, append(args, "--json")...)), &result))
	return result
}

// fail runs a command line that must fail without a result, and returns its standard error.
func fail(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	require.Equal(t, exitError, run(t.Context(), args, &stdout, &stderr), "%q", args)
	assert.Empty(t, stdout.String())
	return stderr.String()
}

// folder makes a folder that holds the given files. Its name has a comma, at which no flag may split it.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a,b")
	require.NoError(t, os.Mkdir(dir, 0o777))
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	return dir
}

// contents returns the files in a folder.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

// tinySet is three loads of two sites, one of them empty: six cells, of which two are outgoing.
var tinySet = map[string]string{
	"0-0": "5\t1\n5.5\t-1\n6\t-1\n7\t-1\n",
	"1-0": "0\t1\n0.25\t-1\n",
	"1-1": "",
}
