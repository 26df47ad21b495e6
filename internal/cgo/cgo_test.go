package cgo

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/wangkuiyi/gotorch"

	"github.com/frugal-wf/frugal/internal/libtorch/torchtest"
)

func TestMain(m *testing.M) { torchtest.Main(m) }

func newEngine(t *testing.T) Engine {
	t.Helper()
	engine, err := NewEngine(Options{Precision: "float32"})
	require.NoError(t, err)
	return engine
}

func TestValuesGoInAndComeOut(t *testing.T) {
	require.NoError(t, newEngine(t).Run(func(s *Scope) {
		a := From(s, []float32{1, 2, 3, 4, 5, 6}, 2, 3)
		assert.Equal(t, []int{2, 3}, a.Shape())
		assert.Equal(t, []float64{1, 4, 2, 5, 3, 6}, Read[float64](s.Permute(a, 1, 0)))
		assert.Equal(t, []int64{14, 32, 32, 77}, Read[int64](s.MatMul(a, s.Permute(a, 1, 0))))
		assert.Equal(t, BFloat16, s.Cast(a, BFloat16).DType())
		assert.InDelta(t, 3.5, s.Mean(a).Item(), 0)
		assert.Empty(t, Read[int32](From(s, []int32{})))
	}))
}

func TestGoTorchItselfWorksThroughTheForwarders(t *testing.T) {
	newEngine(t)
	a := gotorch.NewTensor([]float32{1, 2, 4})
	sum := a.Sum()
	assert.InDelta(t, 7, sum.Item(), 0)
	runtime.KeepAlive([]gotorch.Tensor{a, sum})
}

func TestFailuresBecomeErrors(t *testing.T) {
	cause := errors.New("a Go error")
	differentiate := func(s *Scope, loss func(x Tensor) Tensor) {
		x := s.KeepTrainable(From(s, []float32{1, 2}))
		s.Differentiate(func() Tensor { return loss(x) }, []Tensor{x})
	}
	for want, work := range map[string]func(s *Scope){
		"must match the size": func(s *Scope) { s.Add(s.Zeros(Float32, 2), s.Zeros(Float32, 3)) },
		"panic: a callback's": func(*Scope) { panic("a callback's") },
		"no_such_operator":    func(s *Scope) { s.call("no_such_operator") },
		"too many arguments":  func(s *Scope) { s.call("abs", s.Zeros(Float32, 1), 1) },
		"do not fill shape":   func(s *Scope) { From(s, []float32{1}, 2, 2) },
		"absent or freed":     func(s *Scope) { var gone Tensor; s.Temporary(func() { gone = s.Zeros(Float32, 1) }); s.Exp(gone) },
		"only for scalar":     func(s *Scope) { differentiate(s, s.Exp) },
		"inplace operation": func(s *Scope) {
			differentiate(s, func(x Tensor) Tensor { y := s.Exp(x); s.ScaleInPlace(y, 2); return s.Mean(y) })
		},
		"libtorch: read":    func(s *Scope) { s.Zeros(Float32, 2).Item() },
		"libtorch: reshape": func(s *Scope) { differentiate(s, failingRule(s, func(g Tensor) { s.Reshape(g, 7) })) },
		cause.Error():       func(s *Scope) { differentiate(s, failingRule(s, func(Tensor) { s.Check(cause) })) },
	} {
		assert.ErrorContains(t, newEngine(t).Run(work), want)
	}
}

func failingRule(s *Scope, fail func(grad Tensor)) func(Tensor) Tensor {
	return func(x Tensor) Tensor {
		return s.Mean(s.Custom([]Tensor{x}, func() Tensor { return s.Exp(x) }, func(g Tensor) []Tensor { fail(g); return nil }))
	}
}

func TestCustomGradientsJoinTheGraph(t *testing.T) {
	require.NoError(t, newEngine(t).Run(func(s *Scope) {
		x := s.KeepTrainable(From(s, []float32{1, 2}))
		loss, grads := s.Differentiate(func() Tensor {
			doubled := s.Scale(x, 2)
			square := s.Custom([]Tensor{doubled}, func() Tensor { return s.Mul(doubled, doubled) },
				func(g Tensor) []Tensor { return []Tensor{s.Mul(g, s.Scale(doubled, 2))} })
			return s.Mean(square)
		}, []Tensor{x})
		assert.InDelta(t, 10, loss.Item(), 0)
		assert.Equal(t, []float32{4, 8}, Read[float32](grads[0]))
		s.ScaleInPlace(x, 3) // libtorch refuses this while gradients are being recorded
	}))
}

func TestScopesFreeWhatIsNotKept(t *testing.T) {
	var dropped, result, kept Tensor
	engine := newEngine(t)
	require.NoError(t, engine.Run(func(s *Scope) {
		result = s.Only(func() Tensor {
			dropped = From(s, []float32{-2})
			return s.Scale(dropped, -1)
		})
		assert.Nil(t, *dropped.inner.T)
		assert.Len(t, s.tensors, 1)
		kept = s.Keep(result)
	}))
	assert.Nil(t, *result.inner.T)
	runtime.GC()
	require.NoError(t, engine.Run(func(*Scope) { assert.InDelta(t, 2, kept.Item(), 0) }))
	kept.Free()
	kept.Free()
	assert.ErrorContains(t, engine.Run(func(*Scope) { kept.Item() }), "freed")
}

func TestEachRunsEveryJobAndStopsOnCancellation(t *testing.T) {
	engine := newEngine(t).WithThreads(3)
	var sum atomic.Int64
	require.NoError(t, engine.Each(t.Context(), 100, func(s *Scope, i int) { sum.Add(Read[int64](From(s, []int64{int64(i)}))[0]) }))
	assert.EqualValues(t, 4950, sum.Load())

	ctx, cancel := context.WithCancel(t.Context())
	assert.ErrorIs(t, engine.Each(ctx, 1<<40, func(*Scope, int) { cancel() }), context.Canceled)
}

func TestBadOptionsAreNamed(t *testing.T) {
	bad := map[string]Options{`device "tpu"`: {Device: "tpu"}, `precision "half"`: {Precision: "half"}, "threads is -1": {Threads: -1}}
	if newEngine(t); !gotorch.IsCUDAAvailable() {
		bad["no CUDA device"] = Options{Device: "cuda"}
	}
	for want, options := range bad {
		_, err := NewEngine(options)
		assert.ErrorContains(t, err, want)
	}
}

// GoTorch's initialisation asks for half the cores, which on one core aborts the process.
func TestStartsOnOneCore(t *testing.T) {
	taskset, err := exec.LookPath("taskset")
	if err != nil || exec.CommandContext(t.Context(), taskset, "-c", "0", "true").Run() != nil {
		t.Skip("cannot pin a process to the first core")
	}
	output, err := exec.CommandContext(t.Context(), taskset, "-c", "0", os.Args[0], "-test.v", "-test.run", "ValuesGoIn").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "--- PASS: TestValuesGoInAndComeOut")
}
