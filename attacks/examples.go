package attacks

import (
	"errors"
	"slices"

	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/numeric"
)

// examples holds the labelled points that a nearest-neighbour attack keeps, row after row.
type examples struct {
	points  []float32
	classes []int
}

const pointsKey, classesKey = "examples.points", "examples.classes"

func (e examples) store(file *modelfile.File, width int) {
	classes := numeric.Convert[float32](e.classes)
	file.Tensors[pointsKey] = modelfile.Tensor{Shape: []int{len(classes), width}, Data: e.points}
	file.Tensors[classesKey] = modelfile.Tensor{Shape: []int{len(classes)}, Data: classes}
}

func restoreExamples(file modelfile.File, width int) (examples, error) {
	e := examples{file.Tensors[pointsKey].Data, numeric.Convert[int](file.Tensors[classesKey].Data)}
	if len(e.classes) == 0 || len(e.points) != width*len(e.classes) || !numeric.Finite(e.points...) ||
		slices.Min(e.classes) < 0 || slices.Max(e.classes) >= len(file.Labels) {
		return examples{}, errors.New("its examples are missing or damaged")
	}
	return e, nil
}
