package attacks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// The sources that describe a network, each in its own way.
const (
	wflib    = "wflib"
	original = "original"
	artifact = "artifact"
)

// recipe describes a built-in attack, and the settings that it has unless told otherwise.
type recipe struct {
	// variants lists the sources whose versions it has, the default first.
	variants []string
	// input is what a network with one plain input reads. It is empty where there is no choice.
	input                  string
	needsTimes, likesTimes bool
	// cells is the input length; zero means the whole trace.
	cells  int
	epochs int
	batch  int
	method nn.Method
	rate   float64
	trees  int
	// pretrains says that it can learn its features from other traces than the labelled ones.
	pretrains bool
	// isNetwork says that it can be one network whose outputs are the logits.
	isNetwork bool
	build     func(cfg *Config, sites []string) (learner, error)
}

var recipes map[string]recipe

func init() { // the builders read the table in turn
	all := []string{wflib, original, artifact}
	df := recipe{variants: all, input: directions, cells: 5000, epochs: 30, batch: 128, method: nn.Adamax, rate: 2e-3, isNetwork: true, build: network(dfDesign)}
	small, tiktok := df, df
	small.variants = []string{artifact}
	tiktok.variants, tiktok.input = all[:2], signedTimes
	aligned := recipe{likesTimes: true, epochs: 24, batch: 64, method: nn.Adam, rate: 3e-3, trees: 200, build: newAligned}
	incoming := aligned
	incoming.build = newIncoming
	recipes = map[string]recipe{
		"df": df, "df-small": small, "tiktok": tiktok, "aligned": aligned, "incoming": incoming,
		"awf":    {variants: []string{wflib, artifact}, input: directions, cells: 3000, epochs: 30, batch: 256, method: nn.RMSprop, rate: 8e-4, isNetwork: true, build: network(awfDesign)},
		"varcnn": {variants: all, input: directionsAndGaps, cells: 5000, epochs: 30, batch: 50, method: nn.Adam, rate: 1e-3, isNetwork: true, build: newVarCNN},
		"rf":     {needsTimes: true, cells: 5000, epochs: 30, batch: 64, method: nn.Adam, rate: 1e-3, isNetwork: true, build: network(rfDesign)},
		"tf":     {variants: all, input: directions, cells: 5000, epochs: 30, batch: 128, method: nn.Adam, rate: 1e-3, pretrains: true, isNetwork: true, build: newTF},
		"netclr": {cells: 5000, epochs: 30, batch: 64, method: nn.Adam, rate: 3e-4, pretrains: true, isNetwork: true, build: newNetCLR},
		"kfp":    {needsTimes: true, trees: 1000, build: newKFP},
	}
}

// network returns the builder of an attack that is one network, trained on cross-entropy.
func network(design func(cfg *Config) supervised.Design) func(*Config, []string) (learner, error) {
	return func(cfg *Config, sites []string) (learner, error) { return newNeural(cfg, "", design(cfg), sites) }
}

// Names lists the built-in attacks.
func Names() []string { return slices.Sorted(maps.Keys(recipes)) }

// Networks lists the attacks that can be FRUGAL's classifier: those that are one network.
func Networks() []string {
	return slices.DeleteFunc(Names(), func(name string) bool { return !recipes[name].isNetwork })
}

// NeedsTimes reports whether the attack that cfg describes refuses traces that have only directions. One that reads
// whatever there is does so once it has trained on times, which cfg.Data may show.
func NeedsTimes(cfg Config) bool {
	cfg.timed = len(cfg.Data) > 0 && cfg.Data.Summary().HasTimes
	return cfg.resolve() == nil && cfg.readsTimes()
}

// CheckName returns an error that lists the attacks, unless name is one of them.
func CheckName(name string) error {
	if _, known := recipes[name]; !known {
		return fmt.Errorf("unknown attack %q; choose one of %s", name, strings.Join(Names(), ", "))
	}
	return nil
}
