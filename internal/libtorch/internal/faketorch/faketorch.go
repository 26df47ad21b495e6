// Package faketorch gives tests the few files by which a libtorch is recognised.
package faketorch

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

// Files returns a CPU libtorch of a version such as "2.10.0", with further empty files at the extra paths.
func Files(version string, extra ...string) fstest.MapFS {
	var header []byte
	for i, number := range strings.Split(version, ".") {
		header = fmt.Appendf(header, "/// A comment.\n#define TORCH_VERSION_%s %s\n\n", []string{"MAJOR", "MINOR", "PATCH"}[i], number)
	}
	files := fstest.MapFS{
		"lib/libtorch_cpu.so":                            {Data: []byte("core")},
		"include/torch/csrc/api/include/torch/version.h": {Data: header},
	}
	for _, path := range extra {
		files[path] = &fstest.MapFile{}
	}
	return files
}

// Write replaces dir with those files, and returns it.
func Write(t *testing.T, dir, version string, extra ...string) string {
	t.Helper()
	require.NoError(t, os.RemoveAll(dir))
	require.NoError(t, os.CopyFS(dir, Files(version, extra...)))
	return dir
}
