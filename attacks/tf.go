package attacks

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/supervised"
)

const (
	tfWidth  = 64
	tfMargin = 0.1
	// tfGroup is how many traces of a site go into a batch together, so that it has pairs.
	tfGroup = 4
	// tfNeighbours vote, unless the config says otherwise. As many examples per site judge each epoch.
	tfNeighbours = 10
)

// triplet is Triplet Fingerprinting (Sirinam et al., CCS 2019): a network embeds traces, and the nearest examples vote.
type triplet struct {
	net      *neural
	examples examples
}

func newTF(cfg *Config, sites []string) (learner, error) {
	body := wflibBody
	if cfg.Variant == original {
		body, body.keepsLastBlock = originalBody, true
		body.keys = func(block, conv int) (layer, norm string) {
			layer, _ = wflibKeys(block, conv)
			return layer, ""
		}
	}
	net, err := newNeural(cfg, "", supervised.Design{Input: cfg.plainInput(), Layers: func(b *nn.Builder, outputs int) nn.Sequential {
		if cfg.Variant != artifact {
			outputs = tfWidth
		}
		layers, width := body.layers(b, cfg.InputLength)
		return append(layers, nn.Widen{}, b.Linear("classifier.1", width, outputs, true))
	}}, sites)
	if cfg.Variant == artifact { // a plain classifier, with no triplets and no neighbours
		return net, err
	}
	return &triplet{net: net}, err
}

func (t *triplet) fit(ctx context.Context, task Task) (supervised.History, error) {
	judges, err := task.observe(ctx, firstPerSite(task.training, tfNeighbours), 1)
	if err != nil {
		return supervised.History{}, err
	}
	t.net.plan.Loss, t.net.plan.Arrange = tripletLoss, inGroups
	t.net.plan.Logits = func(ctx context.Context, validation dataset.Set) ([][]float32, error) {
		now := triplet{net: &neural{cfg: t.net.cfg, plan: t.net.plan}}
		if err := now.net.freeze(); err != nil {
			return nil, err
		}
		defer now.net.Free()
		if err := now.remember(ctx, judges); err != nil {
			return nil, err
		}
		return now.Logits(ctx, validation)
	}
	features := task
	if len(t.net.cfg.Pretraining) > 0 {
		features.training = task.pretraining
	}
	if err := checkTriplets(features.training); err != nil {
		return supervised.History{}, err
	}
	history, err := t.net.fit(ctx, features)
	t.net.plan.Logits = nil
	if err != nil {
		return history, err
	}
	return history, task.eachShard(ctx, 1, func(shard dataset.Set) error { return t.remember(ctx, shard) })
}

func checkTriplets(traces dataset.Set) error {
	bySite := traces.BySite()
	for site, own := range bySite {
		if site != dataset.Unmonitored && len(own) > 1 && len(bySite) > 1 {
			return nil
		}
	}
	return errors.New("tf learns its features from two traces of one monitored site and one of another, and these traces have no such three; " +
		"for one shot, give it other traces to pre-train on")
}

// inGroups reorders shuffled traces so that those of a site come tfGroup at a time.
func inGroups(traces dataset.Set, random *rand.Rand) dataset.Set {
	var groups []dataset.Set
	bySite := traces.BySite()
	for _, site := range traces.Sites() {
		groups = slices.AppendSeq(groups, slices.Chunk(bySite[site], tfGroup))
	}
	random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	return slices.Concat(groups...)
}

// tripletLoss is the mean of max(0, cos(a, n) − cos(a, p) + margin) over the batch's pairs (a, p) of one site, each with a
// negative n drawn from those that violate the margin. The original draws them from the whole set once an epoch.
func tripletLoss(p nn.Pass, network *supervised.Network, batch dataset.Set) cgo.Tensor {
	points, size := p.UnitRows(network.Forward(p, batch)), len(batch)
	cosines := p.Linear(points, points, cgo.Tensor{})
	values, signs := cgo.Read[float32](cosines), make([]float32, size*size)
	var pairs, violations float64
	var negatives []int
	for anchor := range batch {
		row := anchor * size
		for positive := range batch {
			if positive == anchor || batch[positive].Site != batch[anchor].Site || batch[anchor].Site == dataset.Unmonitored {
				continue
			}
			negatives = negatives[:0]
			for negative := range batch {
				if values[row+negative]+tfMargin > values[row+positive] && batch[negative].Site != batch[anchor].Site {
					negatives = append(negatives, negative)
				}
			}
			if pairs++; len(negatives) > 0 {
				violations++
				signs[row+negatives[p.Rand.IntN(len(negatives))]]++
				signs[row+positive]--
			}
		}
	}
	sum := p.Sum(p.Reshape(p.Mul(cosines, cgo.From(p.Scope, signs, size, size)), -1), 0)
	return p.Scale(p.Shift(sum, violations*tfMargin), 1/max(pairs, 1))
}

// Embed implements Embedder.
func (t *triplet) Embed(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	return t.net.Map(ctx, traces, (*cgo.Scope).UnitRows)
}

// remember adds traces to the examples that vote.
func (t *triplet) remember(ctx context.Context, traces dataset.Set) error {
	classes, err := t.net.plan.Network.Classes(traces)
	if err != nil {
		return err
	}
	points, err := t.Embed(ctx, traces)
	t.examples = examples{append(t.examples.points, slices.Concat(points...)...), append(t.examples.classes, classes...)}
	return err
}

// Logits gives each site the share of the votes that it got. A vote weighs 1 over the cosine distance.
func (t *triplet) Logits(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	cfg, network := t.net.cfg, t.net.plan.Network
	count := min(cmp.Or(cfg.Neighbours, cfg.Shots, tfNeighbours), len(t.examples.classes))
	var bank cgo.Tensor
	if err := network.Engine.Run(func(s *cgo.Scope) {
		bank = s.Keep(cgo.From(s, t.examples.points, len(t.examples.classes), tfWidth))
	}); err != nil {
		return nil, err
	}
	defer bank.Free()
	return t.net.Map(ctx, traces, func(s *cgo.Scope, outputs cgo.Tensor) cgo.Tensor {
		cosines, nearest := s.Top(s.Linear(s.UnitRows(outputs), bank, cgo.Tensor{}), count)
		sites, voters := len(network.Sites), cgo.Read[int32](nearest)
		votes := make([]float32, len(voters)/count*sites)
		for i, cosine := range cgo.Read[float32](cosines) {
			votes[i/count*sites+t.examples.classes[voters[i]]] += 1 / max(1-cosine, 1e-6)
		}
		const noVote = 1e-3 // the farthest neighbour weighs 0.5
		for i, vote := range votes {
			votes[i] = float32(math.Log(float64(vote) + noVote))
		}
		return cgo.From(s, votes, len(votes)/sites, sites)
	})
}

func (t *triplet) store(file *modelfile.File) error {
	t.examples.store(file, tfWidth)
	return t.net.store(file)
}

func (t *triplet) restore(file modelfile.File) (err error) {
	t.examples, err = restoreExamples(file, tfWidth)
	return errors.Join(err, t.net.restore(file))
}
