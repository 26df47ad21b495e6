package pacing

import "math"

// The sizes of a policy's network.
const (
	// Levels is the number of levels that a policy chooses from. The highest is 2,048 cells a second.
	Levels   = 22
	Features = 24
	// Outputs holds a logit for each level, and then the three values below.
	Outputs = Levels + 3

	shiftOutput, sharpnessOutput, keepOutput = Levels, Levels + 1, Levels + 2
)

// Observe writes the [Features] values that the policy sees at a turn, each near ±1.
func (p *Pacer) Observe(features []float32) {
	count := func(n float64) float64 { return math.Log(1+n)/3 - 1 }
	upTo := func(x, most float64) float64 { return 3*min(x/most, 1) - 1 }
	flag := func(is bool) float64 {
		if is {
			return 1
		}
		return 0
	}
	h, seconds, waiting := &p.load, p.rules.EpochSeconds(), float64(p.waiting)
	overdue := 0
	for _, arrived := range p.deadlines {
		if arrived > p.left {
			overdue++
		}
	}
	const oldest = 60 // seconds; beyond it, loads are too rare to learn from
	for i, value := range [Features]float64{
		upTo(h.age, oldest), upTo(h.age, 12), math.Log(min(h.age, oldest)) - 2, upTo(h.held, 12), upTo(p.idle, 12),
		upTo(float64(p.level), Levels), flag(p.level == 0), upTo(float64(h.peak), Levels),
		count(waiting), upTo(waiting, 2000), flag(p.waiting == 0), float64(overdue) * seconds / 2,
		upTo(waiting*seconds/float64(p.quota+1), 5),
		count(float64(p.last.queued)), count(float64(h.before)), count(h.trend),
		count(min(float64(h.queued), 2*bulkCells)), upTo(float64(h.queued), bulkCells),
		count(min(float64(h.sent), 2*bulkCells)), upTo(float64(h.sent), bulkCells),
		count(float64(p.last.received)), count(min(float64(h.received), 2*bulkCells)),
		2*float64(p.last.real)/float64(p.last.sent+1) - 1, 2*float64(p.last.starved)/float64(p.rules.EpochSlots) - 1,
	} {
		if features[i] = float32(value); value > 3 {
			features[i] = 3
		}
	}
}

// Demand returns the rate that an end would choose by rule of thumb: the one that drains its queue in two seconds, times
// the gain, or two thirds of the last, whichever is more.
func (p *Pacer) Demand(gain float64) float64 {
	const drainSeconds, decay = 2, 1.5
	backlog := p.waiting
	if p.rules.Eager() {
		backlog = p.last.queued
	}
	return max(gain*float64(backlog)/drainSeconds, Rate(p.level)/decay, Rate(1))
}

// Choice is a policy's distribution over the levels at one turn.
type Choice struct {
	odds              [Levels]float32
	centre, sharpness float32
	current           int
}

// Weigh turns a network's [Outputs] into a choice. The logits are a bell around the level of [Pacer.Demand], which the
// network shifts and sharpens, plus its own logit for each level and a bonus for keeping the present one. Outputs of
// zero are thus a sensible policy to start from.
func (p *Pacer) Weigh(outputs []float32) Choice {
	c := Choice{
		centre:    float32(min(LevelOf(p.Demand(1)), Levels)) + 2*outputs[shiftOutput],
		sharpness: float32(math.Exp(float64(min(max(outputs[sharpnessOutput], -8), 4)))) / 2,
		current:   p.level,
	}
	logits := &c.odds
	for level := range logits {
		distance := float32(level) - c.centre
		logits[level] = outputs[level] - c.sharpness*distance*distance/2
	}
	// Silence is no rate near the others. It grows likelier as the end idles, and is rare for a client that hears the bridge.
	logits[0] = outputs[0] + float32(min(p.idle, 8))/2 - 4
	if p.Hears() {
		logits[0] -= 4
	}
	if c.current < Levels {
		logits[c.current] += 2 + 2*outputs[keepOutput]
	}
	highest, sum := logits[0], float32(0)
	for _, logit := range logits {
		if logit > highest {
			highest = logit
		}
	}
	for level, logit := range logits {
		const negligible = -12
		if c.odds[level] = 0; logit-highest > negligible {
			c.odds[level] = float32(math.Exp(float64(logit - highest)))
		}
		sum += c.odds[level]
	}
	for level := range c.odds {
		c.odds[level] /= sum
	}
	return c
}

// Draw returns the level that a uniform number from 0 to 1 selects.
func (c *Choice) Draw(uniform float32) (drawn int) {
	for level, odds := range c.odds {
		if odds > 0 {
			if drawn, uniform = level, uniform-odds; uniform < 0 {
				break
			}
		}
	}
	return drawn
}

// Odds returns the probability of a level.
func (c *Choice) Odds(level int) float32 { return c.odds[level] }

// Gradient writes the gradient of the level's log-probability with respect to the [Outputs].
func (c *Choice) Gradient(level int, gradient []float32) {
	var shift, sharpness, keep float32
	for i, odds := range c.odds {
		surprise := -odds
		if i == level {
			surprise++
		}
		if gradient[i] = surprise; i == c.current {
			keep = 2 * surprise
		}
		if distance := float32(i) - c.centre; i > 0 {
			shift += 2 * surprise * c.sharpness * distance
			sharpness -= surprise * c.sharpness * distance * distance / 2
		}
	}
	gradient[shiftOutput], gradient[sharpnessOutput], gradient[keepOutput] = shift, sharpness, keep
}
