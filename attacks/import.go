package attacks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/pickle"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// Import makes a model of a PyTorch checkpoint from WFlib or from the FRUGAL authors' code.
//
// The file holds no settings. cfg.Attack names the network, whose variant is told from the tensors, and cfg.InputLength
// is needed if it was not the usual one. The labels are 0 to C − 1; with open set, the last is dataset.Unmonitored.
// WFlib's tf has no labels: cfg.Data gives the examples that vote.
func Import(ctx context.Context, path string, cfg Config, open bool) (*Model, error) {
	if !recipes[cfg.Attack].isNetwork {
		return nil, fmt.Errorf("attack %q has no checkpoints to import; choose one of %s", cfg.Attack, strings.Join(Networks(), ", "))
	}
	stateDict, err := pickle.ReadStateDict(path)
	if err != nil {
		return nil, err
	}
	variants := slices.DeleteFunc(slices.Clone(recipes[cfg.Attack].variants), func(v string) bool { return v == original }) // those are Keras's
	if cfg.Variant != "" || len(variants) == 0 {
		variants = []string{cfg.Variant}
	}
	var problems []error
	for _, cfg.Variant = range variants {
		model, err := importVariant(ctx, stateDict, cfg, open)
		if !errors.Is(err, errOtherNetwork) {
			return model, err
		}
		problems = append(problems, err)
	}
	return nil, fmt.Errorf("%s: %w", path, errors.Join(problems...))
}

var errOtherNetwork = errors.New("not a checkpoint of")

func importVariant(ctx context.Context, stateDict map[string]pickle.Tensor, cfg Config, open bool) (*Model, error) {
	cfg.imported = true
	if err := cfg.resolve(); err != nil {
		return nil, err
	}
	// A first build shows which tensor has one value per output.
	_, network, err := cfg.buildNetwork([]string{""})
	if err != nil {
		return nil, err
	}
	weights := network.weights()
	defer weights.Free()
	last := weights[len(weights)-1].Name
	tensors := underPrefixOf(stateDict, last)
	mismatch := func(err error) error {
		return fmt.Errorf("%w %s: %w", errOtherNetwork, strings.TrimSpace(cfg.Attack+" "+parenthesised(cfg.Variant)), err)
	}
	if len(tensors[last].Data) == 0 {
		return nil, mismatch(fmt.Errorf("tensor %q is missing", last))
	}

	sites := numberedSites(len(tensors[last].Data), open)
	votes := cfg.Attack == "tf" && cfg.Variant != artifact
	if votes && len(cfg.Data) > 0 {
		sites = cfg.Data.Sites()
	}
	attack, network, err := cfg.buildNetwork(sites)
	if err != nil {
		return nil, err
	}
	if err := network.restore(modelfile.File{Tensors: tensors}); err != nil {
		return nil, mismatch(err)
	}
	switch {
	case votes && len(cfg.Data) == 0:
		return nil, errors.New("this tf only embeds traces: give labelled traces too, as the examples that vote")
	case votes:
		if err := errors.Join(cfg.Data.Validate(), cfg.noteTimes()); err != nil {
			return nil, err
		}
		if err := attack.(*triplet).remember(ctx, cfg.Data); err != nil {
			return nil, err
		}
	case len(cfg.Data) > 0:
		return nil, errors.New("this checkpoint is a whole classifier, and has no use for traces")
	}
	return newModel(attack, &cfg, sites, Report{Imported: true, Learned: true, ReadsTimes: cfg.readsTimes()}), nil
}

// buildNetwork builds an attack that has one network, and returns both.
func (cfg *Config) buildNetwork(sites []string) (learner, *neural, error) {
	attack, err := cfg.build(sites)
	if err != nil {
		return nil, nil, err
	}
	switch a := attack.(type) {
	case *neural:
		return a, a, nil
	case netCLR:
		return a, a.neural, nil
	case *triplet:
		return a, a.net, nil
	}
	return nil, nil, fmt.Errorf("the %s %s is several networks, and has no checkpoint to import", cfg.Variant, cfg.Attack)
}

// underPrefixOf takes off the prefix that a wrapper put before the names, such as "module." or "state_dict.".
func underPrefixOf(stateDict map[string]pickle.Tensor, knownName string) map[string]modelfile.Tensor {
	prefix := ""
	if _, plain := stateDict[knownName]; !plain {
		for _, name := range slices.Sorted(maps.Keys(stateDict)) {
			if strings.HasSuffix(name, "."+knownName) {
				prefix = strings.TrimSuffix(name, knownName)
				break
			}
		}
	}
	tensors := map[string]modelfile.Tensor{}
	for name, tensor := range stateDict {
		if name, under := strings.CutPrefix(name, prefix); under {
			tensors[name] = modelfile.Tensor(tensor)
		}
	}
	return tensors
}

func numberedSites(count int, open bool) []string {
	sites := make([]string, min(count, supervised.MaxSites))
	for i := range sites {
		sites[i] = strconv.Itoa(i)
	}
	if open {
		sites[len(sites)-1] = dataset.Unmonitored
	}
	return sites
}

func parenthesised(text string) string {
	if text == "" {
		return ""
	}
	return "(" + text + ")"
}
