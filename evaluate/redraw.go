package evaluate

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/jobs"
)

// mostRememberedBytes holds 30 draws of 50,000 usual traces. Later draws are made again.
const mostRememberedBytes = 512 << 20

// draws remembers where agents put their dummies, at a bit per cell. An agent's draw takes longer than an epoch of most
// attacks, and every attacker asks for the same ones.
type draws struct {
	byKey sync.Map // of *placements
	bytes atomic.Int64
}

// placements has, for each trace of a draw, a bit for each defended cell that is set for a dummy.
type placements struct {
	sync.Mutex
	dummies [][]byte
}

// remembered is a defence that only inserts outgoing cells, and makes each draw once.
type remembered struct {
	defenses.Defense
	identity key
	draws    *draws
	// threads is all of the run's, since other jobs wait for the draw.
	threads int
}

func (r remembered) Defend(ctx context.Context, traces dataset.Set, draw defenses.Draw) (dataset.Set, error) {
	if slices.ContainsFunc(traces, func(t dataset.Trace) bool { return t.Dummy != nil }) { // its own could not be told apart
		return r.Defense.Defend(ctx, traces, draw)
	}
	entry, _ := r.draws.byKey.LoadOrStore(keyOf("draw", r.identity, draw.Seed, draw.Copy, jobs.Digest(traces)), &placements{})
	known := entry.(*placements)
	known.Lock()
	if known.dummies != nil {
		known.Unlock()
		defended := make(dataset.Set, len(traces))
		for i, trace := range traces {
			defended[i] = defenses.InsertOutgoing(trace, slotsOf(known.dummies[i], trace.Len()))
		}
		return defended, nil
	}
	defer known.Unlock()
	draw.Threads = r.threads
	defended, err := r.Defense.Defend(ctx, traces, draw)
	if err == nil && r.draws.bytes.Load() < mostRememberedBytes {
		for _, trace := range defended {
			bits := packed(trace.Dummy)
			known.dummies = append(known.dummies, bits)
			r.draws.bytes.Add(int64(len(bits)))
		}
	}
	return defended, err
}

func packed(marks []bool) []byte {
	bits := make([]byte, (len(marks)+7)/8)
	for i, marked := range marks {
		if marked {
			bits[i/8] |= 1 << (i % 8)
		}
	}
	return bits
}

// slotsOf counts the dummies before each of the real cells, and after the last.
func slotsOf(dummies []byte, cells int) []int {
	slots, cell := make([]int, cells+1), 0
	for i := 0; i < 8*len(dummies) && cell <= cells; i++ {
		if dummies[i/8]>>(i%8)&1 == 1 {
			slots[cell]++
		} else {
			cell++
		}
	}
	return slots
}

// rememberDraws has the attackers share the draws of an agent.
func (p *Plan) rememberDraws(c candidate) candidate {
	open := c.open
	c.open = func(ctx context.Context) (defenses.Defense, preparation, error) {
		d, prepared, err := open(ctx)
		if err == nil && len(p.attackers) > 1 {
			d = remembered{d, c.identity, &p.draws, p.cores}
		}
		return d, prepared, err
	}
	return c
}
