package cgo

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/wangkuiyi/gotorch"
	"golang.org/x/sys/cpu"

	"github.com/frugal-wf/frugal/internal/parallel"
)

// maxThreads is far above any machine, and far below what would exhaust one.
const maxThreads = 1024

// Options says where and how arithmetic runs. The zero value picks the fastest that the machine offers.
type Options struct {
	// Device is "auto" (the default), "cpu" or "cuda".
	Device string
	// Precision is "auto" (the default), which uses bfloat16 on a GPU and on processors that have it, or "float32".
	Precision string
	// Threads limits the processor cores in use. Zero means all.
	Threads int
}

// Engine is a device, a precision and a thread count, ready to run on.
type Engine struct {
	// Exact is the type of weights, statistics and losses. Fast is the type that large layers compute in.
	Exact, Fast DType
	Threads     int
	// PreferProducts says that convolutions are best made of matrix products. On AVX2, libtorch's own kernel for the
	// weights' gradient is five times slower than those; with bfloat16 instructions or a GPU, its kernels win.
	PreferProducts bool
	// PadBatches says that computing a batch's padding is quicker than working out what to skip, as on a GPU.
	PadBatches bool
	device     gotorch.Device
}

var (
	cpuDevice  = sync.OnceValue(func() gotorch.Device { return gotorch.NewDevice("cpu") })
	cudaDevice = sync.OnceValue(func() gotorch.Device { return gotorch.NewDevice("cuda") })
)

// NewEngine loads libtorch, if need be, and resolves the options.
func NewEngine(options Options) (Engine, error) {
	if options.Threads < 0 || options.Threads > maxThreads {
		return Engine{}, fmt.Errorf("threads is %d; give 1 to %d, or 0 for all cores", options.Threads, maxThreads)
	}
	if err := load(); err != nil {
		return Engine{}, err
	}
	engine := Engine{Exact: Float32, Fast: Float32, Threads: options.Threads, device: cpuDevice()}
	if engine.Threads == 0 {
		engine.Threads = runtime.GOMAXPROCS(0)
	}
	switch options.Device {
	case "cpu":
	case "", "auto", "cuda":
		if gotorch.IsCUDAAvailable() {
			engine.device = cudaDevice()
		} else if options.Device == "cuda" {
			return Engine{}, errors.New("no CUDA device is available; it needs an NVIDIA GPU and `frugal setup --cuda`")
		}
	default:
		return Engine{}, fmt.Errorf("unknown device %q; choose auto, cpu or cuda", options.Device)
	}
	engine.PadBatches = engine.OnGPU()
	engine.PreferProducts = !engine.OnGPU() && !cpu.X86.HasAVX512BF16
	switch options.Precision {
	case "float32":
	case "", "auto":
		if engine.OnGPU() || cpu.X86.HasAVX512BF16 {
			engine.Fast = BFloat16
		}
	default:
		return Engine{}, fmt.Errorf("unknown precision %q; choose auto or float32", options.Precision)
	}
	return engine, nil
}

// OnGPU reports whether the engine's tensors are on a GPU.
func (e Engine) OnGPU() bool { return e.device != cpuDevice() }

// WithThreads returns the same engine on another number of cores, at least one.
func (e Engine) WithThreads(threads int) Engine {
	e.Threads = max(threads, 1)
	return e
}

// Run calls work in a new scope, frees the scope's tensors, and returns the error that ended it early, if any.
func (e Engine) Run(work func(*Scope)) error {
	team := e.Threads
	if e.OnGPU() { // the processor only copies inputs
		team = 1
	}
	return onWorker(team, func() error {
		s := &Scope{Engine: e}
		defer s.release(0)
		return s.catch(func() {
			prepareThread(team)
			work(s)
		})
	})
}

// Each runs jobs 0 to count − 1 side by side, each in its own scope on one core. Small jobs scale better this way than
// when libtorch splits every operation, and their results do not depend on the thread count.
func (e Engine) Each(ctx context.Context, count int, job func(s *Scope, i int)) error {
	return parallel.For(ctx, count, e.Threads, func(i int) error {
		return e.WithThreads(1).Run(func(s *Scope) { job(s, i) })
	})
}
