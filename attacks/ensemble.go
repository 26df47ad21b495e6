package attacks

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/numeric"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// view is one network of an ensemble.
type view struct {
	name   string
	design supervised.Design
}

// ensemble is the learner made of several networks, and perhaps a forest.
type ensemble struct {
	cfg      *Config
	networks []*neural
	trees    *trees
	// votes, if set, weighs the members' log-probabilities. Otherwise their probabilities are averaged.
	votes []float32
}

const votesKey = "votes"

func newEnsemble(cfg *Config, sites []string, views ...view) (*ensemble, error) {
	e := &ensemble{cfg: cfg}
	for _, v := range views {
		network, err := newNeural(cfg, v.name, v.design, sites)
		if err != nil {
			return nil, err
		}
		e.networks = append(e.networks, network)
	}
	return e, nil
}

func (e *ensemble) members() (members []learner) {
	for _, network := range e.networks {
		members = append(members, network)
	}
	if e.trees != nil {
		members = append(members, e.trees)
	}
	return members
}

func (e *ensemble) fit(ctx context.Context, task Task) (supervised.History, error) {
	history, err := fitNetworks(ctx, task.course(e.cfg.epochs(len(task.training))), e.networks...)
	if err == nil && e.trees != nil {
		_, err = e.trees.fit(ctx, task)
	}
	if err == nil && e.votes != nil && len(task.Validation) > 0 {
		err = e.fitVotes(ctx, task.Validation)
	}
	return history, err
}

// fitVotes picks the weights with the lowest validation loss, one at a time, so that a view that a defence has blinded
// is left out.
func (e *ensemble) fitVotes(ctx context.Context, validation dataset.Set) error {
	const rounds, mostTraces = 3, 2000
	validation = spreadSample(validation, mostTraces)
	classes, err := e.networks[0].plan.Network.Classes(validation)
	if err != nil {
		return err
	}
	opinions, err := e.opinions(ctx, validation)
	if err != nil {
		return err
	}
	// Each weight is drawn to where it started as if by a few traces, since a small validation set would choose by chance.
	start, pull := slices.Clone(e.votes), 5/float64(len(validation))
	for range rounds {
		for member := range e.votes {
			best, lowest := e.votes[member], math.Inf(1)
			for _, e.votes[member] = range []float32{0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1, 1.3} {
				_, loss := supervised.Score(e.combine(opinions), classes)
				if loss += pull * math.Pow(float64(e.votes[member]-start[member]), 2); loss < lowest {
					best, lowest = e.votes[member], loss
				}
			}
			e.votes[member] = best
		}
	}
	return nil
}

// opinions returns log-probabilities by trace, member and site.
func (e *ensemble) opinions(ctx context.Context, traces dataset.Set) ([][][]float64, error) {
	opinions := make([][][]float64, len(traces))
	for _, member := range e.members() {
		logits, err := member.Logits(ctx, traces)
		if err != nil {
			return nil, err
		}
		for i, row := range logits {
			opinions[i] = append(opinions[i], supervised.LogSoftmax(row))
		}
	}
	return opinions, nil
}

func (e *ensemble) combine(opinions [][][]float64) [][]float32 {
	logits, terms := make([][]float32, len(opinions)), make([]float64, len(e.members()))
	for i, byMember := range opinions {
		logits[i] = make([]float32, len(byMember[0]))
		for site := range logits[i] {
			for member, logs := range byMember {
				terms[member] = logs[site]
			}
			if e.votes == nil {
				logits[i][site] = float32(floats.LogSumExp(terms))
			}
			for member, vote := range e.votes {
				logits[i][site] += vote * float32(terms[member])
			}
		}
	}
	return logits
}

// Logits implements Classifier.
func (e *ensemble) Logits(ctx context.Context, traces dataset.Set) (logits [][]float32, err error) {
	for shard := range slices.Chunk(traces, supervised.ShardTraces) {
		opinions, err := e.opinions(ctx, shard)
		if err != nil {
			return nil, err
		}
		logits = append(logits, e.combine(opinions)...)
	}
	return logits, nil
}

// Embed joins the networks' embeddings, each scaled to length one so that none drowns the others.
func (e *ensemble) Embed(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	joined := make([][]float32, len(traces))
	for _, network := range e.networks {
		points, err := network.Embed(ctx, traces)
		if err != nil {
			return nil, err
		}
		for i, point := range points {
			vector := blas32.Vector{N: len(point), Inc: 1, Data: point}
			blas32.Scal(1/max(blas32.Nrm2(vector), 1e-6), vector)
			joined[i] = append(joined[i], point...)
		}
	}
	return joined, nil
}

func (e *ensemble) store(file *modelfile.File) (err error) {
	if e.votes != nil {
		file.Tensors[votesKey] = modelfile.Tensor{Shape: []int{len(e.votes)}, Data: e.votes}
	}
	for _, member := range e.members() {
		err = errors.Join(err, member.store(file))
	}
	return err
}

func (e *ensemble) restore(file modelfile.File) error {
	votes := file.Tensors[votesKey].Data
	if len(votes) != len(e.votes) || !numeric.Finite(votes...) {
		return errors.New("the weights of its views are missing or damaged")
	}
	copy(e.votes, votes)
	for _, member := range e.members() {
		if err := member.restore(file); err != nil {
			return err
		}
	}
	return nil
}
