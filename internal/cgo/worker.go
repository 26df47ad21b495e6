package cgo

import (
	"errors"
	"runtime"
	"sync"
)

// A worker is a goroutine that keeps one OS thread. libtorch stores its gradient mode, its compiled kernels and a team
// of helper threads per OS thread, so calling it from wherever a goroutine happens to be would multiply them.
type worker struct {
	jobs    chan func() error
	results chan error
}

// idle holds the waiting workers by the size of their teams.
var idle = struct {
	sync.Mutex
	workers map[int][]*worker
}{workers: map[int][]*worker{}}

var errWorkerExited = errors.New("the goroutine that ran the tensor operations exited")

// onWorker runs job on a worker and waits for it.
func onWorker(threads int, job func() error) error {
	w := takeWorker(threads)
	w.jobs <- job
	err, alive := <-w.results
	if !alive {
		return errWorkerExited
	}
	idle.Lock()
	defer idle.Unlock()
	idle.workers[threads] = append(idle.workers[threads], w)
	return err
}

func takeWorker(threads int) *worker {
	idle.Lock()
	defer idle.Unlock()
	if waiting := idle.workers[threads]; len(waiting) > 0 {
		idle.workers[threads] = waiting[:len(waiting)-1]
		return waiting[len(waiting)-1]
	}
	w := &worker{jobs: make(chan func() error), results: make(chan error)}
	go func() {
		runtime.LockOSThread()
		defer close(w.results)
		for job := range w.jobs {
			w.results <- job()
		}
	}()
	return w
}
