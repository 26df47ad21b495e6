package setup

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/internal/atomicfile"
	"github.com/frugal-wf/frugal/internal/cgo/shim"
	"github.com/frugal-wf/frugal/internal/libtorch"
)

// compile builds GoTorch's wrapper and our shim into object.
func (j *job) compile(ctx context.Context, tools *toolchain, install libtorch.Install, object string) error {
	if strings.ContainsAny(install.Dir, ":$") {
		return fmt.Errorf("the dynamic loader cannot search %s: move libtorch to a path without ':' or '$'", install.Dir)
	}
	unit, err := translationUnit(tools.goTorch)
	if err != nil {
		return err
	}
	j.Log.Info("compiling the shim", "libtorch", install.Version, "with", tools.compiler[0])
	built, err := j.link(ctx, tools, "frugal", unit, libtorchFlags(install, tools.goTorch)...)
	if err != nil {
		return fmt.Errorf("compiling the shim against %s: %w", install, err)
	}
	return atomicfile.Write(object, true, func(w io.Writer) error {
		_, err := w.Write(built)
		return err
	})
}

// translationUnit joins all the sources, because most of the time goes into parsing libtorch's headers.
func translationUnit(goTorch string) (string, error) {
	sources, _ := fs.Glob(os.DirFS(goTorch), "cgotorch/*.cc")
	if len(sources) == 0 {
		return "", fmt.Errorf("GoTorch's source in %s has no cgotorch/*.cc: run `go clean -modcache`", goTorch)
	}
	var unit strings.Builder
	for _, source := range sources {
		fmt.Fprintf(&unit, "#include %q\n", source)
	}
	return unit.String() + "#line 1 \"shim.cc\"\n" + shim.Source, nil
}

func libtorchFlags(install libtorch.Install, goTorch string) []string {
	flags := []string{"-I" + goTorch}
	for _, dir := range install.IncludeDirs() {
		flags = append(flags, "-I"+dir)
	}
	// The run path also finds conda's libstdc++, which its libtorch needs and the system's may be too old to replace.
	// -Xlinker, unlike -Wl, leaves the commas in a path alone.
	flags = append(flags, "-L"+install.LibDir(), "-Xlinker", "-rpath", "-Xlinker", install.LibDir(), "-ltorch", "-ltorch_cpu", "-lc10")
	if install.CUDA {
		flags = append(flags, "-ltorch_cuda", "-lc10_cuda")
	}
	return flags
}

// link returns the shared object that the compiler makes of code.
func (j *job) link(ctx context.Context, tools *toolchain, name, code string, flags ...string) ([]byte, error) {
	input, output := filepath.Join(j.scratch, name+".cc"), filepath.Join(j.scratch, name+".so")
	if err := os.WriteFile(input, []byte(code), 0o644); err != nil {
		return nil, err
	}
	args := slices.Concat(tools.compiler[1:], strings.Fields(libtorch.CompileFlags), []string{"-o", output, input}, flags)
	if _, err := j.run(ctx, tools.compiler[0], args...); err != nil {
		return nil, err
	}
	return os.ReadFile(output)
}
