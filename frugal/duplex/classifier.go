package duplex

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/frugal-wf/frugal/frugal"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
)

// reader is a network that turns a view into logits. It sums what it finds in each epoch, as the likelihood of a site
// is a product over the choices. A network that takes the counts as one vector misses much of the leak, and a
// policy learns to leak where it does not look.
type reader struct{ epochs, head perceptron }

func newReader(b *nn.Builder, name string, width, sites int) reader {
	return reader{
		newPerceptron(b, name+".epochs", rowValues, 3*width/4, width),
		newPerceptron(b, name+".head", width+summaryValues, 5*width/2, sites),
	}
}

func (r reader) logits(s *cgo.Scope, v *view) cgo.Tensor {
	found := r.epochs.apply(s, v.rows)
	s.ReLUInPlace(found)
	rows := make([]int32, len(v.owners))
	for i := range rows {
		rows[i] = int32(i)
	}
	sums := s.Custom([]cgo.Tensor{found},
		func() cgo.Tensor { return s.SumRows(found, cgo.From(s, rows), cgo.From(s, v.bounds)) },
		func(grad cgo.Tensor) []cgo.Tensor { return []cgo.Tensor{s.SelectRows(grad, cgo.From(s, v.owners))} })
	const usualRows = 8
	return r.head.forward(s, s.Concat(1, s.Scale(sums, 1.0/usualRows), cgo.From(s, v.summaries, len(v.bounds)-1, summaryValues)))
}

// classifier is the attacker that rewards the policy. Like [frugal.Env]'s, it keeps learning from what it is shown.
//
// One reader has the bridge's cells, and a second corrects its logits by the client's. The client is rewarded for that
// correction alone, which keeps the bridge's draws, far the larger part of the leak, out of its gradient.
type classifier struct {
	readers   [ends]reader
	weights   nn.Weights
	optimizer *nn.Optimizer
	sites     int
	reward    frugal.Reward
	// judged and right are fading counts of the loads that do not propagate.
	judged, right float64
}

func newClassifier(b *nn.Builder, sites int, reward frugal.Reward) *classifier {
	readers := [ends]reader{newReader(b, "client", 24, sites), newReader(b, "bridge", 64, sites)}
	return &classifier{readers: readers, weights: b.Weights, optimizer: nn.NewOptimizer(b.Scope, nn.Adam, 0, b.Weights), sites: sites, reward: reward}
}

// leakReward returns one load's share of Arimoto's mutual information of an order α, negated:
//
//	r = K·(1 − (f(y|x) / ‖f(·|x)‖_α)^(α−1)) / (α−1)
//
// At order 1 that is FRUGAL's −log f(y|x). K gives every order that reward's slope where the classifier knows nothing.
func leakReward(order float64, sites int) frugal.Reward {
	if order == 1 {
		return frugal.CLUB(0)
	}
	scale, powers := math.Pow(float64(sites), 1-1/order)/(order-1), make([]float64, sites)
	return func(logs []float64, site int) float64 {
		logNorm := floats.LogSumExp(floats.ScaleTo(powers, order, logs)) / order
		return -scale * math.Expm1((order-1)*(logs[site]-logNorm))
	}
}

// study rewards a batch's episodes, and then takes a step of training on them.
func (c *classifier) study(s *cgo.Scope, b *batch) {
	classes := make([]int, len(b.episodes))
	for i := range b.episodes {
		classes[i] = b.episodes[i].class
	}
	c.optimizer.Step(s, func() cgo.Tensor {
		partial := c.readers[bridge].logits(s, &b.views[bridge])
		whole := s.Add(s.Constant(partial), c.readers[client].logits(s, &b.views[client]))
		logs := func(logits cgo.Tensor) []float64 { return cgo.Read[float64](s.LogSoftmax(s.Constant(logits))) }
		c.judge(b.episodes, logs(partial), logs(whole))
		return s.Add(s.CrossEntropy(partial, s.Indices(classes), 0), s.CrossEntropy(whole, s.Indices(classes), 0))
	})
}

// judge takes the log-probabilities from the bridge's cells alone, and from all.
func (c *classifier) judge(episodes []episode, partial, whole []float64) {
	const fading = 0.99
	c.judged, c.right = fading*c.judged, fading*c.right
	for i := range episodes {
		e, logs := &episodes[i], whole[i*c.sites:][:c.sites]
		if e.failed {
			continue // it has costs, but nothing to hide
		}
		e.reward[bridge] = c.reward(logs, e.class)
		e.reward[client] = e.reward[bridge] - c.reward(partial[i*c.sites:][:c.sites], e.class)
		if !e.propagate {
			if c.judged++; floats.MaxIdx(logs) == e.class {
				c.right++
			}
		}
	}
}

func (c *classifier) accuracy() float64 { return c.right / max(c.judged, 1) }
