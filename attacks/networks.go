package attacks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// network describes an attack's layers for a given input length, and how its authors train them.
type network struct {
	layers func(b *nn.Builder, inputLength, classes int) nn.Sequential
	method nn.Method
	rate   float64
}

var networks = map[string]network{
	"df":       {wflibDF.layers, nn.Adamax, 2e-3},
	"df-small": {artifactDF.layers, nn.Adamax, 2e-3},
}

// Names lists the attacks.
func Names() []string { return slices.Sorted(maps.Keys(networks)) }

// CheckName returns an error that lists the attacks, unless name is one of them.
func CheckName(name string) error {
	if _, known := networks[name]; !known {
		return fmt.Errorf("unknown attack %q; choose one of %s", name, strings.Join(Names(), ", "))
	}
	return nil
}

// build makes the untrained network that a resolved config describes.
func build(cfg Config, sites []string) (*supervised.Network, error) {
	engine, err := cgo.NewEngine(cfg.Compute)
	if err != nil {
		return nil, err
	}
	name, length := cfg.Attack, cfg.InputLength
	return supervised.New(engine, supervised.Design{
		Input:  func(s *cgo.Scope, traces dataset.Set) nn.Signal { return nn.Directions(s, traces, length) },
		Layers: func(b *nn.Builder, classes int) nn.Sequential { return networks[name].layers(b, length, classes) },
	}, sites, cfg.Seed)
}
