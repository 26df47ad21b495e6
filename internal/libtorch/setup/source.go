package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/internal/libtorch"
)

// release is the libtorch that set-up installs.
const release = "2.10"

// source is where a libtorch is, or will be.
type source struct {
	dir string
	// fetch fills dir. It is nil if the folder is not set-up's to change.
	fetch func(ctx context.Context, dir string) error
}

// source picks the first route that applies.
func (j *job) source() (source, error) {
	if j.Libtorch != "" {
		return source{dir: j.Libtorch}, nil
	}
	if !j.wantsZip() {
		if chosen, err := j.cache.Chosen(); err == nil && (chosen.CUDA || !j.CUDA) {
			return source{dir: chosen.Dir}, nil
		}
		if program, ok := findConda(); ok {
			return j.condaSource(program), nil
		}
	}
	return j.zipSource(runtime.GOARCH)
}

// marker is written last. A conda prefix has its path built in, so it cannot be made elsewhere and renamed into place.
func (s source) marker() string { return filepath.Join(s.dir, "frugal-complete") }

func (s source) missing() bool {
	if s.fetch == nil {
		return false
	}
	_, err := libtorch.Inspect(s.dir)
	return err != nil || !exists(s.marker())
}

func (s source) install(ctx context.Context, cache libtorch.Cache) error {
	// Whatever vouches for the folder goes before it, or a half-made successor could pass for complete.
	stale := []string{s.marker(), s.dir}
	if chosen, _ := os.ReadFile(cache.ChoiceFile()); strings.HasPrefix(string(chosen), s.dir) {
		stale = slices.Insert(stale, 0, cache.ChoiceFile())
	}
	for _, path := range stale {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(s.dir), 0o755); err != nil {
		return err
	}
	err := s.fetch(ctx, s.dir)
	if err == nil {
		_, err = libtorch.Inspect(s.dir)
	}
	if err != nil {
		_ = os.RemoveAll(s.dir)
		return fmt.Errorf("installing libtorch: %w", err)
	}
	return writeLine(s.marker(), "installed by frugal setup")
}
