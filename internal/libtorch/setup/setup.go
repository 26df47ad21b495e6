// Package setup installs or adopts libtorch, and compiles the shared object that [libtorch.Locate] finds.
//
// Each step ends by writing one file atomically: an installation its marker, the compiler its object, and the whole
// run its choice of libtorch. An interrupted run therefore leaves the earlier set-up working, and the next run
// repeats only the step that was cut short.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"time"

	"github.com/frugal-wf/frugal/internal/atomicfile"
	"github.com/frugal-wf/frugal/internal/libtorch"
)

// Result describes a finished set-up.
type Result struct {
	Libtorch  libtorch.Install `json:"libtorch"`
	Object    string           `json:"object"`    // the shared object's path
	Installed bool             `json:"installed"` // whether this run installed libtorch
	Compiled  bool             `json:"compiled"`  // whether this run compiled the object
}

// Run does whatever is still needed for [libtorch.Locate] to succeed with the libtorch that opts asks for. If nothing
// is, it starts no program and writes no file. Runs that share a cache take turns.
func Run(ctx context.Context, opts Options) (Result, error) {
	if err := errors.Join(checkPlatform(runtime.GOOS, runtime.GOARCH), opts.validate()); err != nil {
		return Result{}, err
	}
	cache, err := libtorch.UserCache()
	if err != nil {
		return Result{}, err
	}
	if opts.Log == nil {
		opts.Log = slog.New(slog.DiscardHandler)
	}
	j := &job{Options: opts, cache: cache}
	if result, ok := j.alreadyDone(); ok {
		return result, nil
	}
	release, err := j.takeCache(ctx)
	if err != nil {
		return Result{}, err
	}
	defer release()
	return j.finish(ctx)
}

// job is one call of Run.
type job struct {
	Options
	cache   libtorch.Cache
	scratch string // a folder that lasts as long as the job holds the cache
}

func (j *job) alreadyDone() (Result, bool) {
	src, err := j.source()
	if err != nil || src.missing() {
		return Result{}, false
	}
	result, err := j.inspect(src)
	if err != nil {
		return Result{}, false
	}
	chosen, err := j.cache.Chosen()
	return result, err == nil && chosen == result.Libtorch && exists(result.Object)
}

// finish looks at the cache afresh, since the run that held it before may have done the work.
func (j *job) finish(ctx context.Context) (Result, error) {
	if _, err := j.cache.Chosen(); err != nil && !errors.Is(err, libtorch.ErrNoChoice) {
		j.Log.Warn("choosing a libtorch again", "reason", err)
	}
	src, err := j.source()
	if err != nil {
		return Result{}, err
	}
	var tools *toolchain
	missing := src.missing()
	if missing {
		// Nobody should wait for a download only to learn that the compiler is missing.
		if tools, err = j.findToolchain(ctx); err != nil {
			return Result{}, err
		}
		if err := src.install(ctx, j.cache); err != nil {
			return Result{}, err
		}
	}
	result, err := j.inspect(src)
	if err != nil {
		return Result{}, err
	}
	result.Installed, result.Compiled = missing, !exists(result.Object)
	if result.Compiled {
		if tools == nil {
			if tools, err = j.findToolchain(ctx); err != nil {
				return Result{}, err
			}
		}
		if err := j.compile(ctx, tools, result.Libtorch, result.Object); err != nil {
			return Result{}, err
		}
	}
	if err := writeLine(j.cache.ChoiceFile(), result.Libtorch.Dir); err != nil {
		return Result{}, err
	}
	return result, nil
}

func (j *job) inspect(src source) (Result, error) {
	install, err := libtorch.Inspect(src.dir)
	if err != nil {
		return Result{}, err
	}
	if j.CUDA && !install.CUDA {
		return Result{}, fmt.Errorf("CUDA was asked for, but %s was built without it", install)
	}
	return Result{Libtorch: install, Object: j.cache.Object(install)}, nil
}

// takeCache waits for the cache's lock, which the system drops if its holder dies, and makes the scratch folder.
func (j *job) takeCache(ctx context.Context) (release func(), err error) {
	if err := os.MkdirAll(j.cache.Path("shim"), 0o755); err != nil {
		return nil, fmt.Errorf("creating the cache (FRUGAL_HOME moves it): %w", err)
	}
	lock := atomicfile.NewLock(j.cache.Path("setup.lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		j.Log.Info("waiting for another set-up to finish")
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("locking the cache (FRUGAL_HOME moves it): %w", err)
	}
	// Each job has a folder of its own, because a killed job's compiler may still be writing to the old one.
	scratches := j.cache.Path("setup.tmp")
	release = func() {
		_ = os.RemoveAll(scratches)
		_ = lock.Unlock()
	}
	if err = os.MkdirAll(scratches, 0o755); err == nil {
		j.scratch, err = os.MkdirTemp(scratches, "")
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func writeLine(path, line string) error {
	return atomicfile.Write(path, true, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, line)
		return err
	})
}
