package duplex

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/pacing"
)

// A batch plays each of its loads several times, so that a choice can be held against the other draws for the same load.
const batchLoads, draws = 64, 4

// One load in propagateEvery is played with delays that propagate.
const propagateEvery = 8

// batch is the episodes that one core plays side by side. It keeps its memory from one update to the next.
type batch struct {
	episodes []episode
	turns    [ends]turns
	views    [ends]view
	outputs  []float32
}

// turns holds one end's choices, a row each.
type turns struct {
	features []float32
	// gradients are of the log-probability of what was drawn, until weigh multiplies them by the advantages.
	gradients []float32
	places    []place
}

type place struct {
	episode, epoch int
	// surprise is the negated log-probability of the level drawn.
	surprise float64
}

// deal starts the episodes of loads drawn at random.
func (b *batch) deal(loads []load, rules pacing.Rules, rng *rand.Rand) {
	if b.episodes == nil {
		b.episodes = make([]episode, batchLoads*draws)
	}
	for i := range batchLoads {
		s := newScript(loads[rng.IntN(len(loads))], drawVariation(rng), i%propagateEvery == 0 && !rules.Eager())
		for draw := range draws {
			b.episodes[i*draws+draw].start(s, rules)
		}
	}
}

// play runs the episodes, which have been started, to their ends.
func (b *batch) play(s *cgo.Scope, policy [ends]actor, rng *rand.Rand) {
	for end, old := range b.turns {
		b.turns[end] = turns{old.features[:0], old.gradients[:0], old.places[:0]}
	}
	running := make([]int, len(b.episodes))
	for i := range running {
		running[i] = i
	}
	for len(running) > 0 {
		for end := range ends {
			b.turn(s, policy[end], end, running, rng)
		}
		running = slices.DeleteFunc(running, func(i int) bool {
			b.episodes[i].finishEpoch()
			return b.episodes[i].over()
		})
	}
	for end := range b.views {
		b.views[end].fill(b.episodes, end)
	}
}

// turn has one end of each running episode take its next turn.
func (b *batch) turn(s *cgo.Scope, network actor, end int, running []int, rng *rand.Rand) {
	t := &b.turns[end]
	first := len(t.places)
	for _, i := range running {
		if e := &b.episodes[i]; e.reachTurn(end) {
			t.places = append(t.places, place{episode: i, epoch: e.epoch()})
			e.sides[end].pacer.Observe(extend(&t.features, pacing.Features))
		}
	}
	if len(t.places) == first {
		return
	}
	b.outputs = b.outputs[:0]
	s.Temporary(func() {
		cgo.ReadInto(extend(&b.outputs, (len(t.places)-first)*pacing.Outputs), network.apply(s, t.features[first*pacing.Features:]))
	})
	for row, at := range t.places[first:] {
		pacer := &b.episodes[at.episode].sides[end].pacer
		choice := pacer.Weigh(b.outputs[row*pacing.Outputs:])
		level := choice.Draw(rng.Float32())
		choice.Gradient(level, extend(&t.gradients, pacing.Outputs))
		t.places[first+row].surprise = -math.Log(float64(choice.Odds(level)))
		pacer.Choose(level)
	}
}

// extend lengthens a list, and returns the new part, which may hold old values.
func extend(list *[]float32, count int) []float32 {
	old := len(*list)
	*list = slices.Grow(*list, count)[:old+count]
	return (*list)[old:]
}

// weigh multiplies each choice's gradient by how much better its episode went from there on than the load's other draws.
func (b *batch) weigh(prices costs, curiosity float64) {
	returns := make([][]float64, len(b.episodes))
	for end, t := range b.turns {
		for i := range b.episodes {
			returns[i] = b.episodes[i].returns(returns[i][:0], end, prices)
		}
		from := func(episode, epoch int) float64 {
			if epoch < len(returns[episode]) {
				return returns[episode][epoch]
			}
			return b.episodes[episode].reward[end]
		}
		for row, at := range t.places {
			advantage := curiosity * at.surprise
			for other := range draws {
				advantage += (from(at.episode, at.epoch) - from(at.episode/draws*draws+other, at.epoch)) / (draws - 1)
			}
			gradient := t.gradients[row*pacing.Outputs:][:pacing.Outputs]
			for i := range gradient {
				gradient[i] *= float32(advantage)
			}
		}
	}
}
