package defenses

import "math/rand/v2"

// buildTamaraw makes Tamaraw (Cai et al., CCS 2014): each end sends at a fixed rate, and rounds its total up.
func buildTamaraw(p *Params) (Defense, error) {
	out, in := 0.04, 0.012
	if p.Choice("preset", "original", "fast") == "fast" {
		out, in = 0.014, 0.004 // as Gong et al. (2022) ran it on Tor
	}
	out, in = p.FloatIn("out", out, 0.0001, 10), p.FloatIn("in", in, 0.0001, 10)
	multiple := p.IntIn("l", 100, 1, maxBudget)
	speed := p.FloatIn("speed", 1, 0.05, 100)
	p.Knob("speed")
	return NewLive("tamaraw", Traits{End: true},
		func(string, *rand.Rand) Machine { return &tamarawMachine{interval: out / speed, multiple: multiple} },
		func(*rand.Rand) Machine { return &tamarawMachine{interval: in / speed, multiple: multiple} }), nil
}

type tamarawMachine struct {
	interval       float64
	multiple, sent int
	ended          bool
}

func (m *tamarawMachine) Step(e Event) (a Action) {
	switch e.Kind {
	case Timer:
		a.Send = 1
		m.sent++
	case Ended:
		m.ended = true
	}
	if !m.ended || m.sent == 0 || m.sent%m.multiple != 0 {
		a.Wake = float64(m.sent+1) * m.interval
	}
	return a
}
