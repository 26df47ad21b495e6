package frugal

import (
	"encoding/json"
	"fmt"

	"github.com/frugal-wf/frugal/internal/modelfile"
)

// FileKind is the kind of an agent's file, for defenses.Catalogue.AddLoader.
const FileKind = "frugal"

// Save writes the agent and its settings to one file, atomically. Unless replace is set, an existing file is an error.
func (a *Agent) Save(path string, replace bool) error {
	file, err := a.weights().File(a.engine, FileKind, a.config)
	if err != nil {
		return err
	}
	return modelfile.Write(path, replace, file)
}

// Load reads an agent that Save wrote.
func Load(path string, compute Compute) (*Agent, error) {
	file, err := modelfile.Read(path, FileKind)
	if err != nil {
		return nil, err
	}
	cfg := Config{Compute: compute}
	if err := json.Unmarshal(file.Config, &cfg); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	agent, err := newAgent(&cfg)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := agent.weights().Load(agent.engine, file.Tensors); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return agent, nil
}
