package pickle

import (
	"archive/zip"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/internal/npy"
	"github.com/frugal-wf/frugal/internal/zipfile"
)

// Tensor is a dense array in row-major order. A single value has an empty Shape.
type Tensor struct {
	Shape []int
	Data  []float32
}

// ReadStateDict reads the tensors of a file from torch.save(model.state_dict(), path), converted to float32.
// Tensors in nested dicts are named by their keys joined with dots, as in "state_dict.fc1.weight".
// Entries that are not tensors, such as an epoch number, are left out.
func ReadStateDict(path string) (map[string]Tensor, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	tensors, err := readCheckpoint(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tensors, nil
}

// Views let a small file describe any amount of data. Tied and broadcast weights stay far below these bounds.
const (
	elementsPerByte = 16
	spareElements   = 1 << 20
	maxDictDepth    = 4
	maxRank         = 16
)

// checkpoint is PyTorch's zip layout: FOLDER/data.pkl describes views of the storages in FOLDER/data/.
type checkpoint struct {
	members   map[string]*zip.File // by name within the folder
	bigEndian bool
	storages  map[string][]float32
	budget    int // elements and dict entries that may still be made
}

func readCheckpoint(data []byte) (map[string]Tensor, error) {
	archive, err := zipfile.Open(InMemory(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("not a checkpoint from PyTorch 1.6 or later: %w", err)
	}
	c := checkpoint{members: map[string]*zip.File{}, storages: map[string][]float32{}, budget: spareElements + elementsPerByte*len(data)}
	for _, member := range archive.File {
		_, name, _ := strings.Cut(member.Name, "/")
		c.members[name] = member
	}
	if c.members["constants.pkl"] != nil {
		return nil, errors.New("a TorchScript program, not a state dict; save model.state_dict()")
	}
	program, err := c.read("data.pkl")
	if err != nil {
		return nil, fmt.Errorf("not a PyTorch checkpoint: %w", err)
	}
	if c.members["byteorder"] != nil {
		order, err := c.read("byteorder")
		if err != nil {
			return nil, err
		}
		c.bigEndian = string(order) == "big"
	}
	root, err := decode(InMemory(program), c.global, c.storage)
	if err != nil {
		return nil, err
	}
	tensors := map[string]Tensor{}
	if err := c.collect(tensors, root, "", maxDictDepth); err != nil {
		return nil, err
	}
	if len(tensors) == 0 {
		return nil, errors.New("no dict of tensors in it; save model.state_dict()")
	}
	return tensors, nil
}

func (c *checkpoint) read(name string) ([]byte, error) {
	member := c.members[name]
	if member == nil {
		return nil, fmt.Errorf("the archive has no %s", name)
	}
	return zipfile.ReadAll(member)
}

func (c *checkpoint) collect(tensors map[string]Tensor, dict Value, prefix string, depth int) error {
	fields, _ := dict.Fields()
	for _, field := range fields {
		name := prefix + field.Name
		if c.budget -= 1 + len(name); c.budget < 0 {
			return errors.New("it names more entries than a file of its size can hold")
		}
		if tensor, ok := field.Value.object.(*Tensor); ok {
			tensors[name] = *tensor
		} else if depth > 1 {
			if err := c.collect(tensors, field.Value, name+".", depth-1); err != nil {
				return err
			}
		}
	}
	return nil
}

// storageType is the class of a storage, such as torch.FloatStorage.
type storageType struct {
	kind npy.Kind
	size int
	// brain marks bfloat16, the upper half of a float32, which NumPy lacks.
	brain bool
}

var storageTypes = map[string]storageType{
	"torch.FloatStorage":    {kind: npy.Float, size: 4},
	"torch.DoubleStorage":   {kind: npy.Float, size: 8},
	"torch.HalfStorage":     {kind: npy.Float, size: 2},
	"torch.BFloat16Storage": {kind: npy.Uint, size: 2, brain: true},
	"torch.LongStorage":     {kind: npy.Int, size: 8},
	"torch.IntStorage":      {kind: npy.Int, size: 4},
	"torch.ShortStorage":    {kind: npy.Int, size: 2},
	"torch.CharStorage":     {kind: npy.Int, size: 1},
	"torch.ByteStorage":     {kind: npy.Uint, size: 1},
	"torch.BoolStorage":     {kind: npy.Bool, size: 1},
}

func (c *checkpoint) global(module, name string) (any, error) {
	full := module + "." + name
	if t, ok := storageTypes[full]; ok {
		return t, nil
	}
	switch full {
	case "torch._utils._rebuild_tensor_v2":
		return function(c.tensor), nil
	case "torch._utils._rebuild_parameter":
		return function(parameterData), nil
	}
	// Training scripts often save a NumPy score beside the weights.
	global, err := numpyGlobal(module, name)
	if err != nil {
		return nil, fmt.Errorf("it holds a %s, not only tensors; save model.state_dict()", full)
	}
	return global, nil
}

func parameterData(args ...any) (any, error) {
	if len(args) == 0 {
		return nil, errArguments("_rebuild_parameter")
	}
	return args[0], nil
}

// storage resolves ("storage", type, key, device, length) to the values.
func (c *checkpoint) storage(id any) (any, error) {
	fields, _ := sequence(id)
	if len(fields) < 5 {
		return nil, errArguments("a storage")
	}
	t, isType := fields[1].(storageType)
	key, isKey := fields[2].(string)
	length, isLength := fields[4].(int)
	if !isType || !isKey || !isLength {
		return nil, errArguments("a storage")
	}
	if values, ok := c.storages[key]; ok {
		return values, nil
	}
	raw, err := c.read("data/" + key)
	if err != nil {
		return nil, err
	}
	if len(raw)/t.size != length {
		return nil, fmt.Errorf("storage %s declares %d values, but holds %d", key, length, len(raw)/t.size)
	}
	values := npy.Decode[float32](nil, npy.DType{Kind: t.kind, Size: t.size, BigEndian: c.bigEndian}, raw)
	if t.brain {
		for i, bits := range values {
			values[i] = math.Float32frombits(uint32(bits) << 16)
		}
	}
	c.storages[key] = values
	return values, nil
}

// tensor copies the view (storage, offset, shape, strides, ...) into row-major order.
func (c *checkpoint) tensor(args ...any) (any, error) {
	if len(args) < 4 {
		return nil, errArguments("_rebuild_tensor_v2")
	}
	storage, isStorage := args[0].([]float32)
	offset, isOffset := args[1].(int)
	shape, isShape := integers(args[2])
	strides, isStrides := integers(args[3])
	if !isStorage || !isOffset || !isShape || !isStrides || len(strides) != len(shape) || len(shape) > maxRank {
		return nil, errArguments("_rebuild_tensor_v2")
	}
	count, ok := npy.Count(shape, c.budget)
	if !ok {
		return nil, fmt.Errorf("a tensor of shape %v is more than a file of this size can hold", shape)
	}
	c.budget -= count

	data, index := make([]float32, count), make([]int, len(shape))
	for i := range data {
		if offset < 0 || offset >= len(storage) {
			return nil, fmt.Errorf("a tensor of shape %v and strides %v reaches outside its storage of %d values", shape, strides, len(storage))
		}
		data[i] = storage[offset]
		for axis := range slices.Backward(shape) {
			offset += strides[axis]
			if index[axis]++; index[axis] < shape[axis] {
				break
			}
			offset -= strides[axis] * shape[axis]
			index[axis] = 0
		}
	}
	return &Tensor{Shape: shape, Data: data}, nil
}
