// Package checkpoint keeps the state of a long training in one model file, so that a stopped run goes on from there.
package checkpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/frugal-wf/frugal/internal/atomicfile"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/nn"
)

// File is one run's checkpoint. S is the part of the run's state that is stored as JSON.
type File[S any] struct {
	path, kind string
	every      time.Duration
	saved      time.Time
}

// New returns the checkpoint at path, which falls due at the given interval or else every minute.
// With no path, it holds nothing and saves nothing.
func New[S any](path, kind string, every time.Duration) *File[S] {
	return &File[S]{path, kind, cmp.Or(max(every, 0), time.Minute), time.Now()}
}

// Resume gives restore what was saved, and reports whether there was anything. If not, it checks that Save could write.
func (f *File[S]) Resume(restore func(state S, file modelfile.File) error) (resumed bool, err error) {
	if f.path == "" {
		return false, nil
	}
	file, err := modelfile.Read(f.path, f.kind)
	if errors.Is(err, fs.ErrNotExist) {
		return false, atomicfile.Check(f.path, false)
	} else if err != nil {
		return false, fmt.Errorf("cannot resume: %w", err)
	}
	var state S
	if err = json.Unmarshal(file.Config, &state); err == nil {
		err = restore(state, file)
	}
	if err != nil {
		return false, fmt.Errorf("cannot resume from %s: %w; delete it to start afresh", f.path, err)
	}
	return true, nil
}

// Due reports whether it is time to save again.
func (f *File[S]) Due() bool { return f.path != "" && time.Since(f.saved) >= f.every }

// Save replaces the file, atomically. The state must hold the learners' Steps.
func (f *File[S]) Save(state S, l Learners, blobs map[string][]byte) error {
	if f.path == "" {
		return nil
	}
	defer func() { f.saved = time.Now() }()
	file, err := l.tensors().File(l.Engine, f.kind, state)
	if err != nil {
		return err
	}
	file.Blobs = blobs
	return modelfile.Write(f.path, true, file)
}

// CheckSameRun returns an error that names the settings in which the saved run differs, and its seed and data if they do.
func CheckSameRun(differences []string, savedSeed, seed uint64, sameData bool) error {
	if savedSeed != seed {
		differences = append(differences, fmt.Sprintf("seed %d, not %d", savedSeed, seed))
	}
	if !sameData {
		differences = append(differences, "other data")
	}
	if len(differences) > 0 {
		return fmt.Errorf("it is of a run with %s", strings.Join(differences, " and "))
	}
	return nil
}

// Learners is the networks of a run, and their optimisers by name.
type Learners struct {
	Engine     cgo.Engine
	Weights    nn.Weights
	Optimizers map[string]*nn.Optimizer
}

func (l Learners) tensors() nn.Weights {
	tensors := slices.Clone(l.Weights)
	for name, optimizer := range l.Optimizers {
		tensors = append(tensors, optimizer.State.Under(name+".")...)
	}
	return tensors
}

// Steps returns how many each optimiser has taken.
func (l Learners) Steps() map[string]int {
	steps := map[string]int{}
	for name, optimizer := range l.Optimizers {
		steps[name] = optimizer.Steps
	}
	return steps
}

// Load sets the networks and the optimisers to what was saved.
func (l Learners) Load(file modelfile.File, steps map[string]int) error {
	for name, optimizer := range l.Optimizers {
		optimizer.Steps = steps[name]
	}
	return l.tensors().Load(l.Engine, file.Tensors)
}
