// Package modelfile stores a trained model as one safetensors file, which Python reads as it is.
//
// The format version, kind, configuration, label names and a checksum are in the header's metadata.
// docs/model-files.md gives the layout.
package modelfile

import "encoding/json"

// Tensor is an array of float32 in row-major order. An empty Shape is a scalar.
type Tensor struct {
	Shape []int
	Data  []float32
}

// File is the content of a model file.
type File struct {
	// Kind says what the file holds, such as "frugal" or "attack".
	Kind string
	// Config is the owner's settings. It may be nil.
	Config json.RawMessage
	// Labels names the classes, in the order of the model's outputs.
	Labels []string
	// Tensors holds the weights.
	Tensors map[string]Tensor
	// Blobs holds any other state, stored as U8 tensors. A blob may not have a tensor's name.
	Blobs map[string][]byte
}
