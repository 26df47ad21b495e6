package forest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/numeric"
)

// tree lists its nodes depth first, three numbers each. They are float32, as in a model file, so saving copies nothing.
//
//	a split:          feature,   threshold, the right child (the left child is the next node)
//	a class in a leaf: -1-class, its share, how many more classes of this leaf follow
type tree []float32

const nodeWidth = 3

func (t tree) len() int { return len(t) / nodeWidth }

func (t tree) node(i int) (feature int, value float32, link int) {
	n := t[i*nodeWidth:][:nodeWidth]
	return int(n[0]), n[1], int(n[2])
}

// leaf returns the first node of the leaf that the row reaches.
func (t tree) leaf(row []float32) int {
	for i := 0; ; {
		feature, threshold, right := t.node(i)
		switch {
		case feature < 0:
			return i
		case row[feature] <= threshold:
			i++
		default:
			i = right
		}
	}
}

func (t tree) addShares(leaf int, sums []float32) {
	for more := 1; more > 0; leaf++ {
		var feature int
		var share float32
		feature, share, more = t.node(leaf)
		sums[-1-feature] += share
	}
}

// validate makes sure that every walk moves forward, stays inside the tree and ends in a leaf.
func (t tree) validate(features, classes int) error {
	if !numeric.Finite(t...) {
		return errors.New("it holds a number that is not finite")
	}
	for i := range t.len() {
		feature, value, link := t.node(i)
		var ok bool
		switch {
		case feature >= 0:
			ok = feature < features && i+1 < link && link < t.len()
		case link == 0:
			ok = true
		case i+1 < t.len():
			nextFeature, _, nextLink := t.node(i + 1)
			ok = nextFeature < 0 && link > 0 && nextLink == link-1
		}
		if !ok || feature < 0 && (feature < -classes || value < 0 || value > 1) {
			return fmt.Errorf("node %d is impossible with %d features and %d classes", i, features, classes)
		}
	}
	return nil
}

func tensorName(tree int) string { return "tree." + strconv.Itoa(tree) }

// countName holds the number of trees, so that a missing one is noticed.
const countName = "trees"

// Tensors returns the forest for a model file, under the names "trees", "tree.0", "tree.1" and so on.
// They share the forest's memory and must not be changed.
func (f *Forest) Tensors() map[string]modelfile.Tensor {
	tensors := map[string]modelfile.Tensor{countName: {Data: []float32{float32(len(f.trees))}}}
	for i, t := range f.trees {
		tensors[tensorName(i)] = modelfile.Tensor{Shape: []int{t.len(), nodeWidth}, Data: t}
	}
	return tensors
}

// FromTensors returns the forest that Tensors described. It ignores tensors of other names.
func FromTensors(tensors map[string]modelfile.Tensor, features, classes int) (*Forest, error) {
	if features < 1 || classes < 1 {
		return nil, fmt.Errorf("a forest cannot have %d features and %d classes", features, classes)
	}
	count := tensors[countName].Data
	if len(count) != 1 || !(count[0] >= 1 && count[0] < float32(len(tensors))) {
		return nil, errors.New("the forest is damaged: its number of trees is missing or wrong")
	}
	f := &Forest{trees: make([]tree, int(count[0])), features: features, classes: classes}
	for i := range f.trees {
		tensor := tensors[tensorName(i)]
		f.trees[i] = tensor.Data
		if len(tensor.Data) == 0 || len(tensor.Data)%nodeWidth != 0 || !slices.Equal(tensor.Shape, []int{f.trees[i].len(), nodeWidth}) {
			return nil, fmt.Errorf("the forest is damaged: tree %d is missing or has the wrong shape", i)
		}
		if err := f.trees[i].validate(features, classes); err != nil {
			return nil, fmt.Errorf("the forest is damaged: tree %d: %w", i, err)
		}
	}
	return f, nil
}
