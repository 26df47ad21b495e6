package attacks

import (
	"errors"
	"slices"

	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/modelfile"
)

// examples holds the labelled points that a nearest-neighbour attack keeps, row after row.
type examples struct {
	points  []float32
	classes []int
}

const pointsKey, classesKey = "examples.points", "examples.classes"

func (e examples) store(file *modelfile.File, width int) {
	classes := make([]float32, len(e.classes))
	for i, class := range e.classes {
		classes[i] = float32(class)
	}
	file.Tensors[pointsKey] = modelfile.Tensor{Shape: []int{len(classes), width}, Data: e.points}
	file.Tensors[classesKey] = modelfile.Tensor{Shape: []int{len(classes)}, Data: classes}
}

func restoreExamples(file modelfile.File, width int) (examples, error) {
	e := examples{points: file.Tensors[pointsKey].Data}
	for _, class := range file.Tensors[classesKey].Data {
		e.classes = append(e.classes, int(class))
	}
	if len(e.classes) == 0 || len(e.points) != width*len(e.classes) || !cgo.Finite(e.points) ||
		slices.Min(e.classes) < 0 || slices.Max(e.classes) >= len(file.Labels) {
		return examples{}, errors.New("its examples are missing or damaged")
	}
	return e, nil
}
