package duplex

import "math"

// budget holds a policy's costs to their limits by setting a price on each, in units of the reward.
type budget struct {
	limits, aims costs
	// scale has what a mean load's costs are divided by to give shares and seconds.
	scale costs
	// spent and base are fading sums of the costs, and of what they are divided by.
	spent, base costs
	logPrices   costs
}

// margin is the share of each limit that is left for loads unlike the training loads. Few cells decide a time overhead.
var margin = costs{bandwidth: 0.03, delay: 0.05, overtime: 0.12, slowdown: 0.05}

func newBudget(cfg *Config, loads []load) *budget {
	b := &budget{limits: costs{cfg.Overhead, *cfg.Delay, cfg.TimeOverhead, cfg.Slowdown}}
	for _, l := range loads {
		b.scale.add(newScript(l, unvaried, false).base())
	}
	b.scale[slowdown] = b.scale[overtime]
	for kind := range costKinds {
		b.scale[kind], b.aims[kind] = max(b.scale[kind]/float64(len(loads)), tickSeconds), b.limits[kind]*(1-margin[kind])
	}
	// About where the prices settle on Wang14.
	b.logPrices = costs{math.Log(1.2 / cfg.Overhead), math.Log(0.35 / (cfg.Overhead * max(*cfg.Delay, 0.1))), -2, 0.3}
	return b
}

// base returns what the load's costs are divided by.
func (s *script) base() costs {
	seconds := float64(s.last) * tickSeconds
	if s.propagate {
		return costs{slowdown: seconds}
	}
	return costs{bandwidth: float64(s.cells), delay: float64(s.cells), overtime: seconds}
}

// recent returns a cost as a share, or in seconds.
func (b *budget) recent(kind int) float64 {
	if b.base[kind] == 0 {
		return 0
	}
	return b.spent[kind] / b.base[kind]
}

// excess returns by what share a recent cost is over its aim.
func (b *budget) excess(kind int) float64 {
	if b.base[kind] == 0 || b.aims[kind] == 0 {
		return 0
	}
	return min(b.recent(kind)/b.aims[kind]-1, 0.5)
}

// prices also answers the present excess at once, which keeps prices and policy from circling each other.
func (b *budget) prices() (prices costs) {
	for kind, log := range b.logPrices {
		prices[kind] = math.Exp(log+2*b.excess(kind)) / b.scale[kind]
	}
	return prices
}

func (b *budget) record(e *episode) {
	total := e.total()
	for kind, base := range e.base() {
		if base > 0 {
			b.spent[kind], b.base[kind] = b.spent[kind]+total[kind], b.base[kind]+base
		}
	}
}

// adjust follows each update.
func (b *budget) adjust() {
	const rate, fading, lowest, highest = 0.004, 0.96, -4, 6
	for kind := range costKinds {
		b.logPrices[kind] = min(max(b.logPrices[kind]+rate*b.excess(kind), lowest), highest)
		b.spent[kind], b.base[kind] = fading*b.spent[kind], fading*b.base[kind]
	}
}

// tighten reports whether the simulator's costs have used more than half of a margin, and lowers the aims of those that have.
func (b *budget) tighten(measured costs) (over bool) {
	for kind, cost := range measured {
		if cost > b.limits[kind]*(1-margin[kind]/2) {
			b.aims[kind], over = b.aims[kind]*(1-margin[kind]/2), true
		}
	}
	return over
}

func (b *budget) allows(measured costs) bool {
	for kind, cost := range measured {
		if cost > b.limits[kind] {
			return false
		}
	}
	return true
}
