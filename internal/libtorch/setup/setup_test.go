//go:build linux

package setup

import (
	"context"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/cgo/shim"
	"github.com/frugal-wf/frugal/internal/libtorch"
	"github.com/frugal-wf/frugal/internal/libtorch/internal/faketorch"
)

func TestCondaInstallsOnceAndOnlyRecompilesLater(t *testing.T) {
	m := newMachine(t)
	prefix := m.cache.Path("libtorch", "conda-2.10-cpu")
	first := m.succeed(Options{})
	assert.True(t, first.Installed && first.Compiled)
	assert.Equal(t, prefix, first.Libtorch.Dir)
	unit, err := os.ReadFile(first.Object)
	require.NoError(t, err)
	assert.Equal(t, "#include \"cgotorch/tensor.cc\"\n#include \"cgotorch/torch.cc\"\n#line 1 \"shim.cc\"\n"+shim.Source, string(unit))
	assert.NoDirExists(t, m.cache.Path("setup.tmp"))

	assert.Equal(t, Result{Libtorch: first.Libtorch, Object: first.Object}, m.succeed(Options{}))
	assert.Len(t, m.calls("g++"), 2, "the first run's probe and shim")

	m.remove(first.Object) // as when the shim's source changes
	assert.Equal(t, Result{Libtorch: first.Libtorch, Object: first.Object, Compiled: true}, m.succeed(Options{}))
	assert.Equal(t, []string{"create --yes --prefix " + prefix + " --override-channels --channel conda-forge " + condaSpec("cpu", runtime.GOARCH)},
		m.calls("micromamba"))
}

func TestCondaSpec(t *testing.T) {
	assert.Equal(t, "libtorch=2.10.*=cpu*_mkl_*", condaSpec("cpu", "amd64"))
	assert.Equal(t, "libtorch=2.10.*=cuda*_generic_*", condaSpec("cuda", "arm64"))
}

func TestCondaIsFoundThroughItsShellHook(t *testing.T) {
	m := newMachine(t)
	require.NoError(t, os.Rename(m.path("bin/micromamba"), m.path("conda")))
	t.Setenv("CONDA_EXE", m.path("conda"))
	program, ok := findConda()
	assert.True(t, ok)
	assert.Equal(t, m.path("conda"), program)
}

func TestCUDAIsLinkedAndKept(t *testing.T) {
	m := newMachine(t)
	m.fail(Options{Libtorch: m.path("cpu"), CUDA: true}, "was built without it")
	m.succeed(Options{})
	assert.NotContains(t, m.calls("g++")[1], "cuda")
	assert.True(t, m.succeed(Options{CUDA: true}).Libtorch.CUDA)
	assert.Contains(t, m.calls("g++")[3], "-ltorch_cuda")
	assert.True(t, m.succeed(Options{}).Libtorch.CUDA)
}

func TestAdoptedFolderIsRememberedAndFollowed(t *testing.T) {
	m := newMachine(t)
	dir := faketorch.Write(t, m.path("torch"), "2.9.0")
	t.Chdir(m.dir)
	assert.False(t, m.succeed(Options{Libtorch: "torch"}).Installed)
	assert.Contains(t, m.calls("g++")[1], "-rpath -Xlinker "+dir+"/lib ")
	assert.Equal(t, dir, m.succeed(Options{}).Libtorch.Dir)

	faketorch.Write(t, dir, "2.12.0")
	upgraded := m.succeed(Options{})
	assert.True(t, upgraded.Compiled)
	assert.Equal(t, "2.12.0", upgraded.Libtorch.Version)
	assert.Empty(t, m.calls("micromamba"))

	m.remove(dir)
	assert.True(t, m.succeed(Options{}).Installed)
}

func TestFailureKeepsTheEarlierSetUp(t *testing.T) {
	m := newMachine(t)
	before := m.succeed(Options{})
	m.program("g++", compilerScript+`; case "$*" in *-ltorch*) echo "shim.cc:3: error" >&2; exit 1;; esac`)
	_, err := Run(t.Context(), Options{Libtorch: m.path("cuda")})
	require.ErrorContains(t, err, "shim.cc:3: error")
	assert.Equal(t, before.Object, m.succeed(Options{}).Object)
}

func TestHalfAnInstallIsNeverUsed(t *testing.T) {
	m := newMachine(t)
	prefix := m.succeed(Options{}).Libtorch.Dir
	m.remove(prefix)
	m.program("micromamba", "echo no space left; exit 1")
	m.fail(Options{}, "no space left")

	// What a killed conda leaves: it looks like a libtorch, but nothing vouches for it.
	faketorch.Write(t, prefix, "2.10.0", "leftover")
	_, err := libtorch.Locate()
	require.ErrorIs(t, err, libtorch.ErrNotSetUp)
	m.program("micromamba", condaScript)
	assert.True(t, m.succeed(Options{}).Installed)
	assert.NoFileExists(t, prefix+"/leftover")
}

func TestCancellationEndsTheChildrenOfChildren(t *testing.T) {
	m := newMachine(t)
	require.NoError(t, syscall.Mkfifo(m.path("pipe"), 0o600))
	m.program("micromamba", `sleep 3600 > "$FAKE/pipe" & wait`)
	ctx, cancel := context.WithCancel(t.Context())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		pipe, err := os.Open(m.path("pipe")) // returns once the grandchild runs
		cancel()
		if assert.NoError(t, err) {
			_, _ = io.Copy(io.Discard, pipe) // returns once it has ended
			_ = pipe.Close()
		}
	})
	_, err := Run(ctx, Options{})
	require.ErrorIs(t, err, context.Canceled)
	watcher.Wait()

	m.program("micromamba", condaScript)
	assert.True(t, m.succeed(Options{}).Installed)
}

func TestSimultaneousRunsDoTheWorkOnce(t *testing.T) {
	m := newMachine(t)
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() {
			_, err := Run(t.Context(), Options{})
			assert.NoError(t, err)
		})
	}
	runs.Wait()
	assert.Len(t, m.calls("micromamba"), 1)
	assert.Len(t, m.calls("g++"), 2)
}

func TestOnlyARunWithWorkWaitsForTheLock(t *testing.T) {
	m := newMachine(t)
	m.succeed(Options{})
	lock := flock.New(m.cache.Path("setup.lock"))
	require.NoError(t, lock.Lock())
	defer lock.Close()

	m.succeed(Options{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Run(ctx, Options{CUDA: true})
	require.ErrorIs(t, err, context.Canceled)
	assert.ErrorContains(t, err, "locking the cache")
}

func TestMissingToolsAreNamedBeforeAnyInstall(t *testing.T) {
	for want, damage := range map[string]func(*machine){
		"no C++ compiler found: install g++":        func(m *machine) { m.remove(m.path("bin/g++")) },
		"cannot build a C++20 library: install g++": func(m *machine) { m.program("g++", "exit 1") },
		"CXX names no compiler":                     func(m *machine) { m.t.Setenv("CXX", "absent++") },
		"install Go":                                func(m *machine) { m.remove(m.path("mod")) },
	} {
		t.Run(want, func(t *testing.T) {
			m := newMachine(t)
			damage(m)
			m.fail(Options{}, want)
			assert.Empty(t, m.calls("micromamba"))
		})
	}
}

func TestCXXMayHaveArguments(t *testing.T) {
	m := newMachine(t)
	m.program("ccache", compilerScript)
	t.Setenv("CXX", "ccache clang++")
	m.succeed(Options{})
	assert.Empty(t, m.calls("g++"))
	assert.Regexp(t, `^clang\+\+ -std=c\+\+20 `, m.calls("ccache")[1])
}

func TestGoFetchesGoTorchWhenItIsMissing(t *testing.T) {
	m := newMachine(t)
	m.program("go", `if [ "$1" = env ]; then echo "$FAKE/fetched"; else mv "$FAKE/mod" "$FAKE/fetched"; fi`)
	m.succeed(Options{})
	assert.Equal(t, []string{"env GOMODCACHE", "mod download " + libtorch.GoTorchModule + "@" + libtorch.GoTorchVersion}, m.calls("go"))
}

func TestBadOptions(t *testing.T) {
	m := newMachine(t)
	for want, opts := range map[string]Options{
		"not both":                {Libtorch: m.path("cpu"), SHA256: strings.Repeat("0", 64)},
		"not a SHA-256 digest":    {SHA256: "abcd"},
		"missing protocol scheme": {URL: ":"},
		"must be https":           {URL: "libtorch.zip"},
		"too old":                 {Libtorch: faketorch.Write(t, m.path("old"), "1.13.1")},
		"without ':' or '$'":      {Libtorch: faketorch.Write(t, m.path("a:b"), "2.10.0")},
	} {
		m.fail(opts, want)
	}
}

func TestPlatforms(t *testing.T) {
	require.NoError(t, checkPlatform("linux", "arm64"))
	require.ErrorContains(t, checkPlatform("darwin", "arm64"), "not on darwin/arm64")
	require.ErrorContains(t, checkPlatform("linux", "386"), "not on linux/386")
	_, err := new(job).zipSource("arm64")
	assert.ErrorContains(t, err, "install micromamba")
}
