package libtorch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/libtorch/internal/faketorch"
)

func TestInspectKnowsEachLayout(t *testing.T) {
	for _, below := range []string{".", "libtorch", "torch", "lib/python3.12/site-packages/torch"} {
		dir := t.TempDir()
		root := faketorch.Write(t, filepath.Join(dir, below), "2.9.1")
		install, err := Inspect(dir)
		require.NoError(t, err, below)
		assert.Equal(t, Install{Dir: root, Version: "2.9.1", size: 4}, install)
	}
}

func TestInspectFollowsCondasTorchPackageToItsPrefix(t *testing.T) {
	prefix, err := filepath.EvalSymlinks(faketorch.Write(t, t.TempDir(), "2.10.0", "lib/libtorch_cuda.so"))
	require.NoError(t, err)
	lib := filepath.Join(prefix, "lib/python3.14/site-packages/torch/lib")
	require.NoError(t, os.MkdirAll(lib, 0o755))
	require.NoError(t, os.Symlink("../../../../libtorch_cpu.so", filepath.Join(lib, coreLibrary)))

	install, err := Inspect(filepath.Dir(lib))
	require.NoError(t, err)
	assert.Equal(t, Install{Dir: prefix, Version: "2.10.0", CUDA: true, size: 4}, install)
}

func TestInspectReadsTheHeaderOnlyVersion(t *testing.T) {
	dir := faketorch.Write(t, t.TempDir(), "2.10.0", "include/torch/headeronly/version.h")
	include := filepath.Join(dir, "include/torch")
	require.NoError(t, os.Rename(filepath.Join(include, "csrc/api/include/torch/version.h"), filepath.Join(include, "headeronly/version.h")))

	install, err := Inspect(dir)
	require.NoError(t, err)
	assert.Equal(t, "2.10.0", install.Version)
}

func TestInspectNamesWhatIsWrong(t *testing.T) {
	for want, dir := range map[string]string{
		"no such file":                       filepath.Join(t.TempDir(), "absent"),
		"has no lib/libtorch_cpu.so":         t.TempDir(),
		"too old: frugal needs 2.7 or later": faketorch.Write(t, t.TempDir(), "1.13.1"),
		"libtorch 2.6.9 (CPU)":               faketorch.Write(t, t.TempDir(), "2.6.9"),
		"has no torch/version.h":             faketorch.Write(t, t.TempDir(), "2"),
	} {
		_, err := Inspect(dir)
		assert.ErrorContains(t, err, want)
	}
}
