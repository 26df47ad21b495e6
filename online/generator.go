package online

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
)

// Generator is Surakav's trained network, which makes up the burst sizes of page loads. Package frugal/surakav trains one.
//
// Its input is Noise normal values and a one-hot class. ReLU follows each layer but the last, which has a sigmoid and
// gives a [BurstScale]'s values.
type Generator struct {
	Noise  int        `json:"noise"`
	Layers []Layer    `json:"-"`
	Scale  BurstScale `json:"scale"`
	// Training records the settings that made the generator. It is saved, and has no effect.
	Training json.RawMessage `json:"training,omitempty"`
}

// Exchange is the cells in a burst from the client, and in the bridge's reply.
type Exchange struct {
	Out int `json:"out"`
	In  int `json:"in"`
}

// BurstScale turns a load's exchanges into values from 0 to 1, and back. The first value is the number of exchanges,
// as a share of Exchanges. Each exchange then has two, the logarithms of its sizes relative to those of Largest.
type BurstScale struct {
	Exchanges int      `json:"exchanges"`
	Largest   Exchange `json:"largest"`
}

// Values returns the number of values for one load.
func (s BurstScale) Values() int { return 1 + 2*s.Exchanges }

// Encode appends the values of a load to values. What exceeds the scale is cut.
func (s BurstScale) Encode(values []float32, load []Exchange) []float32 {
	share := func(size, largest int) float32 {
		return float32(math.Log1p(float64(min(size, largest))) / math.Log1p(float64(largest)))
	}
	load = load[:min(len(load), s.Exchanges)]
	values = append(values, float32(len(load))/float32(s.Exchanges))
	for _, e := range load {
		values = append(values, share(e.Out, s.Largest.Out), share(e.In, s.Largest.In))
	}
	return append(values, make([]float32, 2*(s.Exchanges-len(load)))...)
}

// MaxBurstCells is far above any real burst, and bounds what a file or a peer can make one end send at once.
const MaxBurstCells = 1 << 15

func (g *Generator) check() error {
	s := g.Scale
	if len(g.Layers) == 0 || s.Exchanges < 1 || min(s.Largest.Out, s.Largest.In) < 1 || max(s.Largest.Out, s.Largest.In) > MaxBurstCells {
		return fmt.Errorf("the generator needs layers, exchanges, and largest bursts of 1 to %d cells", MaxBurstCells)
	}
	inputs, err := checkLayers(g.Layers, s.Values())
	if err != nil {
		return fmt.Errorf("the generator's %w", err)
	}
	if g.Noise < 0 || g.Noise >= inputs {
		return errors.New("the generator's input has no room for its noise and a class")
	}
	return nil
}

func (g *Generator) classes() int { return g.Layers[0].inputs() - g.Noise }

// Loads makes up one load for each of the given classes.
func (g *Generator) Loads(classes []int64, rng *rand.Rand) ([][]Exchange, error) {
	if err := g.check(); err != nil {
		return nil, err
	}
	loads, scratch := make([][]Exchange, len(classes)), scratchFor(g.Layers)
	for i, class := range classes {
		if class < 0 || class >= int64(g.classes()) {
			return nil, fmt.Errorf("class %d is not among the generator's %d", class, g.classes())
		}
		loads[i] = g.generate(nil, int(class), scratch, rng)
	}
	return loads, nil
}

// generate appends a load of the class to load. It has at least one exchange, and no empty burst.
func (g *Generator) generate(load []Exchange, class int, scratch []float32, rng *rand.Rand) []Exchange {
	for i := range g.Noise {
		scratch[i] = float32(rng.NormFloat64())
	}
	clear(scratch[g.Noise:][:g.classes()])
	scratch[g.Noise+class] = 1

	x, logits, floor := applyHidden(g.Layers, scratch)
	last := g.Layers[len(g.Layers)-1]
	// The first value says how many of the others are worth working out.
	last.apply(logits[:1], x, floor)
	exchanges := wholeUpTo(sigmoid(float64(logits[0]))*float64(g.Scale.Exchanges), g.Scale.Exchanges)
	last.apply(logits[:1+2*exchanges], x, floor)

	size := func(logit float32, largest int) int {
		return wholeUpTo(math.Expm1(sigmoid(float64(logit))*math.Log1p(float64(largest))), largest)
	}
	for i := range exchanges {
		load = append(load, Exchange{size(logits[1+2*i], g.Scale.Largest.Out), size(logits[2+2*i], g.Scale.Largest.In)})
	}
	return load
}

// wholeUpTo rounds x to a number from 1 to most, even if it is NaN.
func wholeUpTo(x float64, most int) int { return min(max(int(x+0.5), 1), most) }
