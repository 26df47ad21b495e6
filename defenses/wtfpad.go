package defenses

import "math/rand/v2"

// wtfPadState is a state of adaptive padding. The first two each have their histograms.
type wtfPadState uint8

const (
	wtfPadBurst wtfPadState = iota // real cells are flowing
	wtfPadGap                      // they have paused, and a fake burst fills the pause
	wtfPadIdle
)

// An end draws from one histogram after a cell of its own, and from another after one from the other end.
const (
	afterSending = iota
	afterReceiving
)

// wtfPadEnd holds one end's histograms, by state and by the last cell.
type wtfPadEnd [2][2]struct{ length, mean, deviation float64 }

// The authors' default setting, normal_rcv.
var (
	wtfPadClient = wtfPadEnd{
		wtfPadBurst: {afterSending: {9, 0.001564159, 0.052329599}, afterReceiving: {9, 0.0000128746, 0.0009227229}},
		wtfPadGap:   {afterSending: {21, 0.06129599, 0.03995375}, afterReceiving: {21, 0.0001368523, 0.000923319}},
	}
	wtfPadBridge = wtfPadEnd{
		wtfPadBurst: {afterSending: {19, 0.00003600121, 0.02753485}, afterReceiving: {19, 0.000004053116, 0.01264329}},
		wtfPadGap:   {afterSending: {34, 0.01325997, 0.0973761}, afterReceiving: {34, 0.01325997, 0.0126454036}},
	}
)

// buildWTFPAD makes WTF-PAD (Juarez et al., ESORICS 2016): each end fills unusually long pauses with fake bursts.
func buildWTFPAD(p *Params) (Defense, error) {
	persistence := p.FloatIn("persistence", 1, 0.001, 5)
	p.Knob("persistence")
	client, bridge := wtfPadClient.machine(persistence), wtfPadBridge.machine(persistence)
	return NewLive("wtf-pad", Traits{},
		func(_ string, rng *rand.Rand) Machine { return client.with(rng) },
		func(rng *rand.Rand) Machine { return bridge.with(rng) }), nil
}

// machine returns the machine that each load copies. Persistence divides the odds of drawing infinity.
func (end wtfPadEnd) machine(persistence float64) *wtfPadMachine {
	m := wtfPadMachine{state: wtfPadIdle}
	for state, histograms := range end {
		for after, h := range histograms {
			if wtfPadState(state) == wtfPadGap {
				h.length-- // the dummy that began the fake burst is one of its cells
			}
			m.histograms[state][after].full = normalTokens(h.mean, h.deviation, h.length*persistence)
		}
	}
	return &m
}

type wtfPadMachine struct {
	rng           *rand.Rand
	histograms    [2][2]histogram
	state         wtfPadState
	drawnFrom     *histogram // of the running timer
	drawnAt, next float64
}

func (m wtfPadMachine) with(rng *rand.Rand) Machine {
	m.rng = rng
	return &m
}

func (m *wtfPadMachine) Step(e Event) Action {
	send, after := e.Waiting, afterSending
	switch e.Kind {
	case Queued:
		m.state = wtfPadBurst
	case Received:
		m.state, after = wtfPadBurst, afterReceiving
	case ReceivedDummy:
		after = afterReceiving
	case Timer:
		m.state = wtfPadGap
		send++
	}
	if m.drawnFrom != nil {
		m.drawnFrom.remove(e.Now - m.drawnAt)
	}
	m.drawnFrom, m.next = nil, 0
	for m.state != wtfPadIdle {
		h := &m.histograms[m.state][after]
		if delay := h.draw(m.rng); delay < never {
			m.drawnFrom, m.drawnAt, m.next = h, e.Now, e.Now+delay
			break
		}
		m.state = [...]wtfPadState{wtfPadGap: wtfPadBurst, wtfPadBurst: wtfPadIdle}[m.state]
	}
	return Action{Send: send, Wake: m.next}
}
