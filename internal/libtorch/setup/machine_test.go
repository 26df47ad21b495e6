//go:build linux

package setup

import (
	"errors"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/libtorch"
	"github.com/frugal-wf/frugal/internal/libtorch/internal/faketorch"
)

const (
	// The fake compiler's output is its input.
	compilerScript = `while [ "$1" != -o ]; do shift; done; cp "$3" "$2"`
	// The fake conda's fourth argument is the prefix, and its last the package.
	condaScript = `case "$*" in *=cuda*) cp -R "$FAKE/cuda" "$4";; *) cp -R "$FAKE/cpu" "$4";; esac`
)

var errOffline = errors.New("the test is offline")

// machine is an empty cache, and a PATH with fake programs that record their calls. Scripts know its folder as $FAKE.
type machine struct {
	t     *testing.T
	dir   string
	cache libtorch.Cache
}

func newMachine(t *testing.T) *machine {
	dir := t.TempDir()
	m := &machine{t: t, dir: dir, cache: libtorch.Cache(filepath.Join(dir, "my cache"))}
	require.NoError(t, os.Mkdir(m.path("bin"), 0o755))
	for _, name := range []string{"cp", "mv", "sleep"} {
		program, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(program, m.path("bin/"+name)))
	}
	for name, value := range map[string]string{
		"FAKE": dir, "FRUGAL_HOME": string(m.cache), "PATH": m.path("bin"), "GOMODCACHE": m.path("mod"),
		"CXX": "", "MAMBA_EXE": "", "CONDA_EXE": "",
	} {
		t.Setenv(name, value)
	}
	faketorch.Write(t, m.path("cpu"), "2.10.0")
	faketorch.Write(t, m.path("cuda"), "2.10.0", "lib/libtorch_cuda.so")
	for _, name := range []string{"tensor.cc", "torch.cc", "torch.h"} {
		m.write(filepath.Join("mod", libtorch.GoTorchModule+"@"+libtorch.GoTorchVersion, "cgotorch", name), "")
	}
	// Only a test's own server can be reached, whichever route set-up takes.
	client.Transport = &http.Transport{Proxy: func(r *http.Request) (*url.URL, error) {
		if r.URL.Hostname() != "127.0.0.1" {
			return nil, errOffline
		}
		return nil, nil
	}}
	t.Cleanup(func() { client.Transport = nil })
	m.program("g++", compilerScript)
	m.program("micromamba", condaScript)
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.dir, name) }

func (m *machine) write(name, text string) {
	require.NoError(m.t, os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	require.NoError(m.t, os.WriteFile(m.path(name), []byte(text), 0o755))
}

func (m *machine) program(name, script string) {
	m.write("bin/"+name, "#!/bin/sh\necho \"$*\" >> \"$FAKE/"+name+".calls\"\n"+script+"\n")
}

func (m *machine) remove(path string) { require.NoError(m.t, os.RemoveAll(path)) }

// calls returns the arguments of each call of a program.
func (m *machine) calls(name string) []string {
	text, _ := os.ReadFile(m.path(name + ".calls"))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// succeed runs set-up and checks that the library then finds its object.
func (m *machine) succeed(opts Options) Result {
	m.t.Helper()
	result, err := Run(m.t.Context(), opts)
	require.NoError(m.t, err)
	object, err := libtorch.Locate()
	require.NoError(m.t, err)
	require.Equal(m.t, result.Object, object)
	return result
}

// fail runs set-up and checks its error, and that the library still finds nothing.
func (m *machine) fail(opts Options, want string) {
	m.t.Helper()
	_, err := Run(m.t.Context(), opts)
	require.ErrorContains(m.t, err, want)
	_, err = libtorch.Locate()
	require.ErrorIs(m.t, err, libtorch.ErrNotSetUp)
}
