package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

// findConda also reads the variables that these programs' shell hooks set, since a hook may leave PATH alone.
func findConda() (string, bool) {
	for _, name := range []string{"micromamba", "mamba", "conda", os.Getenv("MAMBA_EXE"), os.Getenv("CONDA_EXE")} {
		if program, err := exec.LookPath(name); err == nil {
			return program, true
		}
	}
	return "", false
}

func (j *job) condaSource(program string) source {
	device := "cpu"
	if j.CUDA {
		device = "cuda"
	}
	spec := condaSpec(device, runtime.GOARCH)
	return source{
		dir: j.cache.Path("libtorch", fmt.Sprintf("conda-%s-%s", release, device)),
		fetch: func(ctx context.Context, dir string) error {
			j.Log.Info("installing libtorch from conda-forge", "package", spec, "with", program, "into", dir)
			_, err := j.run(ctx, program, "create", "--yes", "--prefix", dir, "--override-channels", "--channel", "conda-forge", spec)
			return err
		},
	}
}

func condaSpec(device, goarch string) string {
	blas := "generic"
	if goarch == "amd64" {
		blas = "mkl"
	}
	// Builds have names such as cpu_mkl_h7058990_103 and cuda129_mkl_hd6d2a1f_303.
	return fmt.Sprintf("libtorch=%s.*=%s*_%s_*", release, device, blas)
}
