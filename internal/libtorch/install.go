package libtorch

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// coreLibrary is in every libtorch, CUDA builds included.
const coreLibrary = "libtorch_cpu.so"

// oldest is the first release whose Linux builds all use the C++11 ABI, as compilers do by default.
var oldest = []int{2, 7}

// Install is a libtorch on the disk.
type Install struct {
	Dir     string `json:"dir"` // holds include and lib
	Version string `json:"version"`
	CUDA    bool   `json:"cuda"`
	size    int64  // of the core library: it tells two builds of one version apart
}

// Inspect describes the libtorch in dir, which is PyTorch's unpacked zip, a conda prefix, pip's torch package, or a
// virtual environment that has that package.
func Inspect(dir string) (Install, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Install{}, err
	}
	if _, err := os.Stat(dir); err != nil {
		return Install{}, fmt.Errorf("no libtorch: %w", err)
	}
	for _, root := range candidates(dir) {
		if core, err := os.Stat(filepath.Join(root, "lib", coreLibrary)); err == nil {
			return describe(root, core.Size())
		}
	}
	return Install{}, fmt.Errorf("no libtorch in %s: it has no lib/%s", dir, coreLibrary)
}

// LibDir returns the folder of the shared libraries.
func (i Install) LibDir() string { return filepath.Join(i.Dir, "lib") }

// IncludeDirs returns the folders of the headers.
func (i Install) IncludeDirs() []string {
	include := filepath.Join(i.Dir, "include")
	return []string{include, filepath.Join(include, "torch", "csrc", "api", "include")}
}

func (i Install) String() string {
	kind := "CPU"
	if i.CUDA {
		kind = "CUDA"
	}
	return fmt.Sprintf("libtorch %s (%s) in %s", i.Version, kind, i.Dir)
}

func candidates(dir string) []string {
	roots := []string{dir, filepath.Join(dir, "libtorch"), filepath.Join(dir, "torch")}
	pythons, _ := filepath.Glob(filepath.Join(dir, "lib", "python3*", "site-packages", "torch"))
	return append(roots, pythons...)
}

func describe(root string, size int64) (Install, error) {
	install := Install{Dir: root, size: size}
	version := install.headerVersion()
	if version == nil {
		// conda's torch package has no headers; its libraries are links into the prefix, which has.
		if core, err := filepath.EvalSymlinks(filepath.Join(install.LibDir(), coreLibrary)); err == nil {
			install.Dir = filepath.Dir(filepath.Dir(core))
			version = install.headerVersion()
		}
	}
	if version == nil {
		return Install{}, fmt.Errorf("the libtorch in %s has no torch/version.h: its headers are missing, or it is older than %d.%d",
			root, oldest[0], oldest[1])
	}
	install.Version = fmt.Sprintf("%d.%d.%d", version[0], version[1], version[2])
	_, err := os.Stat(filepath.Join(install.LibDir(), "libtorch_cuda.so"))
	install.CUDA = err == nil
	if slices.Compare(version, oldest) < 0 {
		return Install{}, fmt.Errorf("%s is too old: frugal needs %d.%d or later", install, oldest[0], oldest[1])
	}
	return install, nil
}

var versionMacros = regexp.MustCompile(
	`(?s)#define TORCH_VERSION_MAJOR (\d{1,4}).*?#define TORCH_VERSION_MINOR (\d{1,4}).*?#define TORCH_VERSION_PATCH (\d{1,4})`)

// headerVersion returns the major, minor and patch numbers, or nil if no header has them.
func (i Install) headerVersion() []int {
	// The macros moved to the first of these in 2.10.
	for _, header := range []string{"torch/headeronly/version.h", "torch/csrc/api/include/torch/version.h"} {
		text, _ := os.ReadFile(filepath.Join(i.Dir, "include", header))
		if match := versionMacros.FindSubmatch(text); match != nil {
			version := make([]int, 3)
			for k := range version {
				version[k], _ = strconv.Atoi(string(match[k+1]))
			}
			return version
		}
	}
	return nil
}
