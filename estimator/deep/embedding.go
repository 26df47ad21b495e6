package deep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// Embedding is a way of learning features of traces.
type Embedding interface {
	// Name tells it from the others. Saved work goes by it, so it should change when the embedding does.
	Name() string
	// Embed learns from fold.Training alone, and describes fold.HeldOut. It is called for several folds at once.
	Embed(ctx context.Context, fold Fold) (Embedded, error)
}

// Fold is one division of the traces.
type Fold struct {
	// Training is defended, and has no dummy marks.
	Training dataset.Set
	// HeldOut is defended too, and has only directions and times.
	HeldOut dataset.Set
	// Undefended is Training before the Defense, which may be defenses.None. Fresh copies make an attacker stronger.
	Undefended dataset.Set
	Defense    defenses.Defense
	Link       defenses.Link

	Seed    uint64
	Compute attacks.Compute
	// Progress hears of each epoch. It is never nil.
	Progress func(attacks.Epoch)
}

// Embedded has a row for each held-out trace, in one or both of its fields.
type Embedded struct {
	// Rows are features, all of one width.
	Rows [][]float32
	// Logits are an attack's log-probabilities, up to a constant, in the order of Fold.Training.Sites().
	// They serve as features too, and the Bayes error is never put above that attack's error.
	Logits [][]float32
	// Trouble, if set, says why the training cannot be trusted.
	Trouble string
}

// FromAttack returns the embedding that an attack learns. Its traces, defence, seed and compute come from each fold.
// Of an attack that has no embedding, only the logits are used.
func FromAttack(cfg attacks.Config) Embedding { return attackEmbedding{cfg} }

type attackEmbedding struct{ cfg attacks.Config }

func (e attackEmbedding) Name() string {
	if e.cfg.Custom != nil {
		return e.cfg.Custom.Name()
	}
	return strings.TrimSuffix(cmp.Or(e.cfg.Attack, aligned)+":"+e.cfg.Input, ":")
}

func (e attackEmbedding) Embed(ctx context.Context, fold Fold) (embedded Embedded, err error) {
	cfg := e.cfg
	cfg.Data, cfg.Defense, cfg.Link = fold.Undefended, fold.Defense, fold.Link
	cfg.Seed, cfg.Compute, cfg.Progress = fold.Seed, fold.Compute, fold.Progress
	model, err := attacks.Train(ctx, cfg)
	if err != nil {
		return Embedded{}, err
	}
	if embedded.Rows, err = model.Embed(ctx, fold.HeldOut); err != nil && !errors.Is(err, attacks.ErrNoEmbedding) {
		return Embedded{}, err
	}
	embedded.Trouble = model.Report().Trouble
	embedded.Logits, err = model.Logits(ctx, fold.HeldOut)
	return embedded, err
}

const (
	aligned = "aligned"
	kfp     = "kfp"
	// kfpTrees is a quarter of the attack's own, since there are five folds to grow.
	kfpTrees = 250
)

// Named returns the embeddings of built-in attacks, for the given traces. No names means aligned and, if the traces
// have times, kfp. The names df, awf, varcnn and tf each stand for both representations, such as "df:directions" and
// "df:times". Zero epochs means each attack's own.
func Named(names []string, epochs int, traces dataset.Set) ([]Embedding, error) {
	timed := traces.Summary().HasTimes
	if len(names) == 0 {
		if names = []string{aligned}; timed {
			names = append(names, kfp)
		}
	}
	var embeddings []Embedding
	for _, name := range names {
		attack, input, hasInput := strings.Cut(name, ":")
		if err := attacks.CheckName(attack); err != nil {
			return nil, err
		}
		inputs, both := []string{input}, []string{"directions", "times"}
		switch choice := slices.Contains([]string{"df", "awf", "varcnn", "tf"}, attack); {
		case hasInput && (!choice || !slices.Contains(both, input)):
			return nil, fmt.Errorf("unknown embedding %q; only df, awf, varcnn and tf take a representation, :directions or :times", name)
		case !hasInput && choice && timed:
			inputs = both
		case !hasInput && choice:
			inputs = both[:1]
		case !timed && attacks.NeedsTimes(attacks.Config{Attack: attack, Input: input}):
			return nil, fmt.Errorf("embedding %s needs times, but the traces have only directions", name)
		}
		for _, input := range inputs {
			cfg := attacks.Config{Attack: attack, Input: input, Epochs: epochs}
			if attack == kfp {
				// In an open world, k-FP asks several neighbours to agree. That buys precision with a higher error.
				cfg.Epochs, cfg.Trees, cfg.Neighbours = 0, kfpTrees, 1
			}
			embeddings = append(embeddings, FromAttack(cfg))
		}
	}
	return embeddings, nil
}
