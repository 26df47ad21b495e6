package nn

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/numeric"
)

// File returns the content of a model file that holds these weights and config.
func (weights Weights) File(engine cgo.Engine, kind string, config any) (file modelfile.File, err error) {
	file.Kind = kind
	if file.Config, err = json.Marshal(config); err != nil {
		return file, err
	}
	err = engine.WithThreads(1).Run(func(s *cgo.Scope) { file.Tensors = weights.Export(s) })
	return file, err
}

// Load is Import in a scope of its own.
func (weights Weights) Load(engine cgo.Engine, tensors map[string]modelfile.Tensor) error {
	return engine.WithThreads(1).Run(func(s *cgo.Scope) { weights.Import(s, tensors) })
}

// stored views a tensor as files and PyTorch hold it: convolutions as [out, in, kernel].
func (w Weight) stored(s *cgo.Scope) cgo.Tensor {
	if len(w.Tensor.Shape()) == 3 {
		return s.Permute(w.Tensor, 0, 2, 1)
	}
	return w.Tensor
}

// Export copies the tensors out.
func (weights Weights) Export(s *cgo.Scope) map[string]modelfile.Tensor {
	tensors := make(map[string]modelfile.Tensor, len(weights))
	for _, w := range weights {
		stored := w.stored(s)
		tensors[w.Name] = modelfile.Tensor{Shape: stored.Shape(), Data: cgo.Read[float32](stored)}
	}
	return tensors
}

// Import sets every tensor from the one of its name. Other names are ignored.
func (weights Weights) Import(s *cgo.Scope, tensors map[string]modelfile.Tensor) {
	for _, w := range weights {
		source, found := tensors[w.Name]
		stored := w.stored(s)
		switch {
		case !found:
			s.Check(fmt.Errorf("tensor %q is missing", w.Name))
		case !slices.Equal(source.Shape, stored.Shape()):
			s.Check(fmt.Errorf("tensor %q has shape %v, not %v", w.Name, source.Shape, stored.Shape()))
		case !numeric.Finite(source.Data...):
			s.Check(fmt.Errorf("tensor %q holds a value that is not finite", w.Name))
		}
		s.CopyInPlace(stored, cgo.From(s, source.Data, source.Shape...))
	}
}
