package attacks

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/internal/modelfile"
)

const fileKind = "attack"

// record is the configuration in a model's file.
type record struct {
	Config
	IsCustom bool   `json:"custom,omitempty"`
	Report   Report `json:"report"`
}

// Save writes the model to one file, atomically. Unless replace is set, an existing file is an error.
func (m *Model) Save(path string, replace bool) (err error) {
	file := modelfile.File{Kind: fileKind, Labels: m.labels.Sites, Tensors: map[string]modelfile.Tensor{}}
	if file.Config, err = json.Marshal(record{*m.config, m.config.Custom != nil, m.report}); err != nil {
		return err
	}
	if err := m.attack.store(&file); err != nil {
		return err
	}
	return modelfile.Write(path, replace, file)
}

// Load reads a model that Save wrote. If it may be of an attack of your own, list that too.
func Load(path string, compute Compute, own ...Restorer) (*Model, error) {
	file, err := modelfile.Read(path, fileKind)
	if err != nil {
		return nil, err
	}
	model, err := fromFile(file, compute, own)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

func fromFile(file modelfile.File, compute Compute, own []Restorer) (*Model, error) {
	var saved record
	if err := json.Unmarshal(file.Config, &saved); err != nil {
		return nil, err
	}
	cfg := &saved.Config
	cfg.Compute, cfg.timed, cfg.imported = compute, saved.Report.ReadsTimes, saved.Report.Imported
	if saved.IsCustom {
		i := slices.IndexFunc(own, func(r Restorer) bool { return r.Name() == cfg.Attack })
		if i < 0 {
			return nil, fmt.Errorf("its attack, %q, is not built in; only a program that has it can load it", cfg.Attack)
		}
		cfg.Custom = own[i]
	}
	if err := cfg.resolve(); err != nil {
		return nil, err
	}
	if len(file.Labels) == 0 {
		return nil, errors.New("it lists no sites")
	}
	attack, err := cfg.build(file.Labels)
	if err != nil {
		return nil, err
	}
	if err := attack.restore(file); err != nil {
		return nil, err
	}
	return newModel(attack, cfg, file.Labels, saved.Report), nil
}
