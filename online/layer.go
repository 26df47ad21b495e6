package online

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/numeric"
)

// Layer is a fully connected layer. Weights has one row for each input, as long as Bias.
type Layer struct{ Weights, Bias []float32 }

func (l Layer) inputs() int { return len(l.Weights) / len(l.Bias) }

// apply sets y to the layer's first len(y) outputs. It skips the inputs up to floor, which ReLU has made zero.
func (l Layer) apply(y, x []float32, floor float32) {
	copy(y, l.Bias)
	vector := func(data []float32) blas32.Vector { return blas32.Vector{N: len(y), Inc: 1, Data: data} }
	for i, value := range x {
		if value > floor && value != 0 {
			blas32.Axpy(value, vector(l.Weights[i*len(l.Bias):]), vector(y))
		}
	}
}

// applyHidden runs all layers but the last on the input at the start of scratch, which is from [scratchFor].
// It returns what to apply the last one to.
func applyHidden(layers []Layer, scratch []float32) (x, y []float32, floor float32) {
	x, y, floor = scratch[:layers[0].inputs()], scratch[layers[0].inputs():], float32(math.Inf(-1))
	for _, l := range layers[:len(layers)-1] {
		outputs := y[:len(l.Bias)]
		l.apply(outputs, x, floor)
		x, y, floor = outputs, y[len(outputs):], 0
	}
	return x, y, floor
}

// checkLayers returns the number of inputs of a network that must have so many outputs.
func checkLayers(layers []Layer, outputs int) (inputs int, err error) {
	for i := len(layers) - 1; i >= 0; i-- {
		l := layers[i]
		if outputs < 1 || len(l.Bias) != outputs || len(l.Weights)%outputs != 0 {
			return 0, fmt.Errorf("layer %d does not have the %d outputs that are needed of it", i+1, outputs)
		}
		if !numeric.Finite(l.Weights...) || !numeric.Finite(l.Bias...) {
			return 0, fmt.Errorf("layer %d holds a value that is not finite", i+1)
		}
		outputs = l.inputs()
	}
	return outputs, nil
}

// scratchFor returns room for a network's input and for each layer's outputs.
func scratchFor(layers []Layer) []float32 {
	size := layers[0].inputs()
	for _, l := range layers {
		size += len(l.Bias)
	}
	return make([]float32, size)
}

func layerNames(prefix string, i int) (weights, bias string) {
	return fmt.Sprintf("%slayer%d.weights", prefix, i), fmt.Sprintf("%slayer%d.bias", prefix, i)
}

func storeLayers(stored tensors, prefix string, layers []Layer) {
	for i, l := range layers {
		weights, bias := layerNames(prefix, i)
		stored[weights] = modelfile.Tensor{Shape: []int{l.inputs(), len(l.Bias)}, Data: l.Weights}
		stored[bias] = modelfile.Tensor{Shape: []int{len(l.Bias)}, Data: l.Bias}
	}
}

// storedLayers returns the layers up to the first that has neither of its tensors. They have yet to be checked.
func storedLayers(stored tensors, prefix string) (layers []Layer) {
	for {
		weights, bias := layerNames(prefix, len(layers))
		l := Layer{stored[weights].Data, stored[bias].Data}
		if l.Weights == nil && l.Bias == nil {
			return layers
		}
		layers = append(layers, l)
	}
}
