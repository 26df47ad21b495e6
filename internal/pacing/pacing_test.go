package pacing

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var rules = Rules{EpochSlots: 20, WaitEpochs: 8, Follow: 0.25}

// epochAt plays an epoch, and returns each slot's cells.
func epochAt(p *Pacer, level int) (slots []int) {
	if p.Turn() {
		p.Choose(level)
	}
	for range p.rules.EpochSlots {
		slots = append(slots, p.Slot())
	}
	return slots
}

func TestAnEpochsCellsAreSpreadEvenly(t *testing.T) {
	p := New(rules, false)
	p.Queue(1)
	assert.Equal(t, []int{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0}, epochAt(&p, 3))
	assert.Equal(t, []int{2, 2, 1, 2, 1, 2, 2, 1, 2, 1, 2, 2, 1, 2, 1, 2, 2, 1, 2, 1}, epochAt(&p, 9))
	assert.Equal(t, 2048.0, Rate(Levels-1))
	assert.InDelta(t, 8, LevelOf(Rate(8)), 1e-9)
}

func TestOnlyTheClientFollows(t *testing.T) {
	client, bridge := New(rules, true), New(rules, false)
	assert.Equal(t, []int{0, 1, 2, 0}, []int{client.Receive(3), client.Receive(3), client.Receive(6), bridge.Receive(100)})
}

func TestSlotAtInvertsSlotTime(t *testing.T) {
	for _, client := range []bool{true, false} {
		for slot := range 2000 {
			at := SlotTime(slot, client)
			require.Equal(t, slot, SlotAt(at, client))
			require.Equal(t, slot+1, SlotAt(math.Nextafter(at, at+1), client))
		}
	}
}

func TestALongPauseBeginsANewLoad(t *testing.T) {
	sees := func(earlierCells, pause int) []float32 {
		p, features := New(rules, false), make([]float32, Features)
		if earlierCells > 0 {
			p.Queue(earlierCells)
			epochAt(&p, 21)
		}
		for range pause {
			epochAt(&p, 0)
		}
		p.Queue(5)
		require.True(t, p.Turn())
		p.Observe(features)
		return features
	}
	assert.Equal(t, sees(0, 0), sees(2000, newLoadAfter))
	assert.NotEqual(t, sees(0, 0), sees(2000, newLoadAfter-1))
}

func TestTheGradientMatchesFiniteDifferences(t *testing.T) {
	const step = 0.01
	rng, p := rand.New(rand.NewPCG(1, 2)), New(rules, false)
	p.Queue(200)
	epochAt(&p, 11)
	p.Turn()
	outputs, gradient := make([]float32, Outputs), make([]float32, Outputs)
	for i := range outputs {
		outputs[i] = float32(rng.NormFloat64() / 2)
	}
	for _, level := range []int{0, 11, 13} {
		choice := p.Weigh(outputs)
		choice.Gradient(level, gradient)
		for i, original := range outputs {
			logOdds := func(change float32) float64 {
				outputs[i] = original + change
				moved := p.Weigh(outputs)
				outputs[i] = original
				return math.Log(float64(moved.Odds(level)))
			}
			assert.InDelta(t, (logOdds(step)-logOdds(-step))/(2*step), gradient[i], 0.002, "level %d, output %d", level, i)
		}
	}
}

func TestDrawsFollowTheOdds(t *testing.T) {
	const draws = 10_000
	p := New(rules, false)
	p.Queue(200)
	p.Turn()
	choice := p.Weigh(make([]float32, Outputs))
	var drawn [Levels]float64
	for i := range draws {
		drawn[choice.Draw(float32(i)/draws)]++
	}
	for level, count := range drawn {
		assert.InDelta(t, choice.Odds(level), count/draws, 0.001)
	}
	assert.Positive(t, choice.Odds(choice.Draw(1)))
}
