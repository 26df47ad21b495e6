package online

import (
	"embed"
	"errors"
	"fmt"

	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/modelfile"
)

// Save writes the rules and the weights to one file, atomically. Unless replace is set, an existing file is an error.
func (d *Duplex) Save(path string, replace bool) error {
	stored := tensors{}
	storeLayers(stored, "client.", d.policy.Client)
	storeLayers(stored, "bridge.", d.policy.Bridge)
	return save(path, replace, d.policy, modelfile.File{Kind: DuplexKind, Tensors: stored})
}

// LoadDuplex reads what [Duplex.Save] wrote.
func LoadDuplex(path string) (*Duplex, error) { return load(path, DuplexKind, restoreDuplex) }

func restoreDuplex(policy DuplexPolicy, file modelfile.File) (*Duplex, error) {
	if policy.Epoch == 0 || policy.MaxWait == nil || policy.Follow == nil {
		return nil, errors.New("the rules that its policy was trained for are missing")
	}
	policy.Client, policy.Bridge = storedLayers(file.Tensors, "client."), storedLayers(file.Tensors, "bridge.")
	return NewDuplex(policy)
}

// scripts/duplex.sh trains these.
//
//go:embed presets/*.model
var presets embed.FS

// DuplexPreset returns a policy that ships with the library: "standard", "lean", or "no-delay".
func DuplexPreset(name string) (*Duplex, error) {
	content, err := presets.ReadFile("presets/" + name + ".model")
	if err != nil {
		return nil, fmt.Errorf("duplex has no preset %q", name)
	}
	file, err := modelfile.Decode(content)
	if err != nil {
		return nil, err
	}
	return unpack(name, file, restoreDuplex)
}

func buildDuplex(p *defenses.Params) (defenses.Defense, error) {
	preset := p.Choice("preset", "standard", "lean", "no-delay")
	switch hasModel := given(p, "model"); {
	case given(p, "overhead") || given(p, "delay"):
		return nil, errors.New("a policy is trained for its costs: choose a preset, or run frugal train --defense duplex --overhead SHARE --delay SECONDS --out FILE and give FILE")
	case hasModel && given(p, "preset"):
		return nil, errors.New("give a preset or a model, not both")
	case hasModel:
		return LoadDuplex(p.Text("model", ""))
	}
	return DuplexPreset(preset)
}
