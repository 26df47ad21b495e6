package setup

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/frugal-wf/frugal/internal/libtorch"
)

const installCompiler = "install g++ 10 or later (`apt install g++`, `dnf install gcc-c++`), or name a C++20 compiler in CXX"

// toolchain is all that compiling needs besides libtorch.
type toolchain struct {
	compiler []string // a program and its first arguments
	goTorch  string   // the folder of GoTorch's module
}

func (j *job) findToolchain(ctx context.Context) (*toolchain, error) {
	compiler, err := findCompiler()
	if err != nil {
		return nil, err
	}
	tools := &toolchain{compiler: compiler}
	if _, err := j.link(ctx, tools, "probe", "#include <concepts>\nstatic_assert(std::integral<int>);\n"); err != nil {
		if ctx.Err() != nil {
			return nil, err
		}
		return nil, fmt.Errorf("the compiler cannot build a C++20 library: %s: %w", installCompiler, err)
	}
	tools.goTorch, err = j.findGoTorch(ctx)
	return tools, err
}

func findCompiler() ([]string, error) {
	if words := strings.Fields(os.Getenv("CXX")); len(words) > 0 {
		program, err := exec.LookPath(words[0])
		if err == nil {
			words[0], err = filepath.Abs(program) // it runs in the scratch folder
		}
		if err != nil {
			return nil, fmt.Errorf("CXX names no compiler: %s: %w", installCompiler, err)
		}
		return words, nil
	}
	for _, name := range []string{"g++", "clang++", "c++"} {
		if program, err := exec.LookPath(name); err == nil {
			return []string{program}, nil
		}
	}
	return nil, errors.New("no C++ compiler found: " + installCompiler)
}

func (j *job) findGoTorch(ctx context.Context) (string, error) {
	const module = libtorch.GoTorchModule + "@" + libtorch.GoTorchVersion
	goTool, noGo := exec.LookPath("go")
	modCache := defaultModCache()
	if noGo == nil {
		// Only the go command knows the settings made with `go env -w`.
		output, err := j.run(ctx, goTool, "env", "GOMODCACHE")
		if err != nil {
			return "", err
		}
		modCache = strings.TrimSpace(output)
	}
	dir := filepath.Join(modCache, module)
	unfinished := filepath.Join(modCache, "cache", "download", libtorch.GoTorchModule, "@v", libtorch.GoTorchVersion+".partial")
	if exists(dir) && !exists(unfinished) {
		return dir, nil
	}
	if noGo != nil {
		return "", fmt.Errorf("GoTorch's source is not in %s, and Go is needed to fetch it: install Go and put it on PATH", modCache)
	}
	j.Log.Info("fetching GoTorch's source", "module", module)
	// A module of its own keeps the go command away from any go.mod above the cache.
	if err := writeLine(filepath.Join(j.scratch, "go.mod"), "module scratch"); err != nil {
		return "", err
	}
	if _, err := j.run(ctx, goTool, "mod", "download", module); err != nil {
		return "", fmt.Errorf("fetching GoTorch's source: %w", err)
	}
	return dir, nil
}

func defaultModCache() string {
	if dir := os.Getenv("GOMODCACHE"); dir != "" {
		return dir
	}
	first, _, _ := strings.Cut(build.Default.GOPATH, string(filepath.ListSeparator))
	return filepath.Join(first, "pkg", "mod")
}
