package attacks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/numeric"
	"github.com/frugal-wf/frugal/internal/supervised"
)

type networkHolder = supervised.Holder

// Model is a trained attack. It never changes, and is safe for concurrent use.
type Model struct {
	networkHolder
	attack learner
	labels supervised.Labels
	config *Config
	report Report
}

// newModel takes over cfg, which the attack also reads.
func newModel(attack learner, cfg *Config, sites []string, report Report) *Model {
	cfg.Data, cfg.Pretraining, cfg.Defense, cfg.Progress = nil, nil, nil, nil
	model := &Model{attack: attack, labels: supervised.NewLabels(sites), config: cfg, report: report}
	if last := len(sites) - 1; report.Imported && len(sites) > 1 && sites[last] == dataset.Unmonitored && !slices.Contains(sites, strconv.Itoa(last)) {
		model.labels.Alias(strconv.Itoa(last), last) // WFlib's files number the unmonitored class like any other
	}
	if network, is := attack.(oneNetwork); is {
		model.networkHolder = supervised.Hold(network.classifying())
	}
	return model
}

// oneNetwork is a learner whose logits are a network's outputs.
type oneNetwork interface {
	classifying() *supervised.Network
	freeze() error
}

// Untrained returns the model that Train would start from: random weights, and an output for each site of cfg.Data.
// The attack must be one network.
func Untrained(cfg Config) (*Model, error) {
	if err := cfg.resolve(); err != nil {
		return nil, err
	}
	sites := cfg.Data.Sites()
	attack, err := cfg.build(sites)
	if err != nil {
		return nil, err
	}
	network, is := attack.(oneNetwork)
	if !is {
		return nil, fmt.Errorf("attack %s is not one network, so it cannot classify before it is trained", cfg.Attack)
	}
	return newModel(attack, &cfg, sites, Report{ReadsTimes: cfg.readsTimes()}), network.freeze()
}

// Name returns the attack's name.
func (m *Model) Name() string { return m.config.Attack }

// Sites returns the model's labels, in the order of its logits.
func (m *Model) Sites() []string { return slices.Clone(m.labels.Sites) }

// Report says how the model was trained.
func (m *Model) Report() Report { return m.report }

// Config returns the settings that it was trained with, without the traces and the defence.
func (m *Model) Config() Config { return *m.config }

// Logits returns one row per trace, with one value per site. The traces' own sites play no part.
func (m *Model) Logits(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	return m.rows(ctx, traces, m.attack.Logits, len(m.labels.Sites))
}

// ErrNoEmbedding is what the error of [Model.Embed] wraps for kfp, and for an attack of your own that is no [Embedder].
var ErrNoEmbedding = errors.New("it has no embedding")

// Embed returns one row per trace: what a network's last layer reads, or the point that tf compares.
func (m *Model) Embed(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	var classifier Classifier = m.attack
	if own, is := m.attack.(*custom); is {
		classifier = own.Classifier
	}
	embedder, can := classifier.(Embedder)
	if !can {
		return nil, fmt.Errorf("attack %s: %w", m.Name(), ErrNoEmbedding)
	}
	return m.rows(ctx, traces, embedder.Embed, 0)
}

// rows checks what goes into apply and what comes out. A width of zero means any, as long as all rows have it.
func (m *Model) rows(ctx context.Context, traces dataset.Set, apply func(context.Context, dataset.Set) ([][]float32, error), width int) ([][]float32, error) {
	if err := traces.Validate(); err != nil || len(traces) == 0 {
		return nil, err
	}
	if err := m.config.requireTimes(traces); err != nil && m.report.ReadsTimes {
		return nil, err
	}
	// A name such as 3-14 gives the site away.
	rows, err := apply(ctx, observed(traces, func(t dataset.Trace) dataset.Trace { return dataset.Trace{Directions: t.Directions, Times: t.Times} }))
	if err != nil {
		return nil, err
	}
	if len(rows) != len(traces) {
		return nil, fmt.Errorf("attack %s gave %d rows for %d traces", m.Name(), len(rows), len(traces))
	}
	if width == 0 {
		width = len(rows[0])
	}
	for i, row := range rows {
		if len(row) != width || !numeric.Finite(row...) {
			return nil, fmt.Errorf("attack %s did not give %d finite values for trace %q", m.Name(), width, traces[i].Name)
		}
	}
	return rows, nil
}
