package attacks

import (
	"encoding/json"
	"fmt"

	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/supervised"
)

const fileKind = "attack"

// record is the configuration in a model's file.
type record struct {
	Config
	Report Report `json:"report"`
}

// Save writes the model to one file, atomically. Unless replace is set, an existing file is an error.
func (m *Model) Save(path string, replace bool) error {
	network := supervised.In(m)
	file, err := network.Weights.File(network.Engine, fileKind, record{m.config, m.report})
	if err != nil {
		return err
	}
	file.Labels = network.Sites
	return modelfile.Write(path, replace, file)
}

// Load reads a model that Save wrote.
func Load(path string, compute Compute) (*Model, error) {
	file, err := modelfile.Read(path, fileKind)
	if err != nil {
		return nil, err
	}
	model, err := fromFile(file, compute)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

func fromFile(file modelfile.File, compute Compute) (*Model, error) {
	var saved record
	if err := json.Unmarshal(file.Config, &saved); err != nil {
		return nil, err
	}
	saved.Compute = compute
	if err := saved.resolve(); err != nil {
		return nil, err
	}
	network, err := build(saved.Config, file.Labels)
	if err != nil {
		return nil, err
	}
	if err := network.Weights.Load(network.Engine, file.Tensors); err != nil {
		return nil, err
	}
	return newModel(network, saved.Config, saved.Report)
}
