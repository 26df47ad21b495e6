package online

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/defenses/defensetest"
	"github.com/frugal-wf/frugal/internal/pacing"
)

func preset(t testing.TB, name string) *Duplex {
	d, err := DuplexPreset(name)
	require.NoError(t, err)
	return d
}

// stubborn returns a policy that wants one level at both ends, whatever happens.
func stubborn(t *testing.T, level int, rules DuplexRules) *Duplex {
	only := Layer{make([]float32, pacing.Features*pacing.Outputs), make([]float32, pacing.Outputs)}
	only.Bias[level] = 1e6
	d, err := NewDuplex(DuplexPolicy{DuplexRules: rules, Client: []Layer{only}, Bridge: []Layer{only}})
	require.NoError(t, err)
	return d
}

func openSpec(spec string) (defenses.Defense, error) {
	var catalogue defenses.Catalogue
	AddTo(&catalogue)
	return catalogue.Open(spec)
}

// times returns when the cells of one direction left: the real ones, or all.
func times(t dataset.Trace, direction dataset.Direction, dummies bool) (list []float64) {
	for i, d := range t.Directions {
		if d == direction && (dummies || t.Dummy == nil || !t.Dummy[i]) {
			list = append(list, t.Times[i])
		}
	}
	return list
}

func longestWait(original, defended dataset.Set) (longest float64) {
	for i := range original {
		for _, direction := range []dataset.Direction{out, in} {
			left := times(defended[i], direction, false)
			for cell, queued := range times(original[i], direction, false) {
				longest = max(longest, left[cell]-queued)
			}
		}
	}
	return longest
}

func TestDuplexConforms(t *testing.T) {
	for i, spec := range []string{"duplex", "duplex:preset=lean", "duplex:preset=no-delay", "duplex-sketch"} {
		d, err := openSpec(spec)
		require.NoError(t, err)
		assert.NoError(t, defensetest.Check(t.Context(), d, defensetest.Config{Seed: uint64(i)}), spec)
		assert.Equal(t, "nothing", defenses.TraitsOf(d).Told())
	}
}

func TestNoPolicyKeepsACellPastTheBound(t *testing.T) {
	traces := append(slices.Clone(synthetic[:8]), joined("floods", burstAt(0, out, 1), burstAt(1.06, in, 50_000), burstAt(61.03, out, 3000)))
	for _, rules := range []DuplexRules{{}, {Epoch: 0.25, MaxWait: new(0.5)}, {Epoch: 2, MaxWait: new(5.0)}} {
		d := stubborn(t, 0, rules)
		defended, _ := apply(t, d, traces...)
		assert.LessOrEqual(t, longestWait(traces, defended), d.MaxWait())
		assert.Greater(t, longestWait(traces, defended), 0.7*d.MaxWait(), "the bound was not put to the test")
	}
	for _, d := range []*Duplex{preset(t, "no-delay"), stubborn(t, 9, DuplexRules{MaxWait: new(0.0)})} {
		defended, costs := apply(t, d, traces...)
		assert.Zero(t, longestWait(traces, defended))
		assert.Positive(t, costs.BandwidthOverhead)
	}
}

func TestNoPolicyPadsAnIdleConnection(t *testing.T) {
	load := joined("one exchange", burstAt(0, out, 1), burstAt(0.3, in, 1))
	defended, _ := apply(t, stubborn(t, 11, DuplexRules{}), load)
	assert.InDelta(t, pacing.IdleLimit, slices.Max(defended[0].Times), 1.5)
}

func TestWhatIsSentDependsOnlyOnTheLevels(t *testing.T) {
	load := func(first, second int) dataset.Trace {
		return joined("load", burstAt(0, out, 5), burstAt(0, in, first), burstAt(2.2, in, second), burstAt(4.51, out, 1), burstAt(4.51, in, 1))
	}
	d := stubborn(t, 15, DuplexRules{})
	few, _ := apply(t, d, load(3, 1))
	many, _ := apply(t, d, load(400, 700))
	assert.Equal(t, few[0].Times, many[0].Times)
	assert.Equal(t, few[0].Directions, many[0].Directions)
	assert.Len(t, slices.DeleteFunc(times(few[0], in, true), func(at float64) bool { return at > 2.01 }), 2*256)
}

func TestAnEagerEndPadsOnlyUpToItsRate(t *testing.T) {
	d := stubborn(t, 13, DuplexRules{MaxWait: new(0.0), Follow: new(0.0)})
	few, _ := apply(t, d, joined("load", burstAt(0, in, 1), burstAt(3.06, in, 1)))
	many, _ := apply(t, d, joined("load", burstAt(0, in, 1), burstAt(3.06, in, 100)))
	assert.Equal(t, few[0].Len(), many[0].Len())
}

func TestALaterLoadIsDefendedLikeTheFirst(t *testing.T) {
	const copies, pause = 40, 300
	var alone, twice dataset.Set
	for i := range copies {
		first := synthetic[i]
		later := first
		later.Times = slices.Clone(first.Times)
		for cell := range later.Times {
			later.Times[cell] += pause
		}
		alone, twice = append(alone, first), append(twice, joined(fmt.Sprint(i), first, later))
	}
	_, want := apply(t, preset(t, "standard"), alone...)
	_, got := apply(t, preset(t, "standard"), twice...)
	assert.InEpsilon(t, want.BandwidthOverhead, got.BandwidthOverhead, 0.25)
	assert.InEpsilon(t, want.MeanDelaySeconds, got.MeanDelaySeconds, 0.25)
}

// backlogged returns the real cells that a machine sends in some seconds, for a writer that keeps its queue full.
func backlogged(m defenses.Machine, queue int, seconds float64) (sent int) {
	e := defenses.Event{Kind: defenses.Start}
	for a := m.Step(e); e.Now < seconds; a = m.Step(e) {
		carried := min(a.Send, e.Waiting)
		sent, e.Waiting = sent+carried, e.Waiting-carried
		if e.Waiting < queue {
			e.Kind, e.Waiting = defenses.Queued, e.Waiting+1
		} else {
			e.Kind, e.Now = defenses.Timer, a.Wake
		}
	}
	return sent
}

func TestABulkTransferIsNotHeldToAPagesRates(t *testing.T) {
	const queue, seconds, megabitsPerCell = 16384, 10, 514 * 8e-6
	for _, d := range []*Duplex{preset(t, "standard"), preset(t, "lean"), stubborn(t, 0, DuplexRules{})} {
		for _, m := range []defenses.Machine{d.Client("", testRand()), d.Bridge(testRand())} {
			assert.Greater(t, float64(backlogged(m, queue, seconds))*megabitsPerCell/seconds, 60.0)
		}
	}
}

// Tor keeps few cells waiting, so a long queue never shows that a transfer is bulk.
func TestABulkTransferSpeedsUpBehindAShortQueue(t *testing.T) {
	const queue, seconds, megabitsPerCell = 230, 200, 514 * 8e-6
	sent := backlogged(preset(t, "standard").Bridge(testRand()), queue, seconds)
	assert.Greater(t, float64(sent)*megabitsPerCell/seconds, 20.0)
}

func TestTheDigestFollowsEveryWeightAndRule(t *testing.T) {
	digests := map[[32]byte]bool{}
	for _, edit := range []func(p *DuplexPolicy){
		func(*DuplexPolicy) {},
		func(p *DuplexPolicy) { p.Client[0].Weights[7] += 1e-6 },
		func(p *DuplexPolicy) { p.Bridge[2].Bias[3] += 1e-6 },
		func(p *DuplexPolicy) { p.MaxWait = new(4.0) },
	} {
		policy := preset(t, "standard").policy
		edit(&policy)
		d, err := NewDuplex(policy)
		require.NoError(t, err)
		digests[d.Digest()] = true
	}
	assert.Len(t, digests, 4)
	assert.Contains(t, digests, preset(t, "standard").Digest())
}

func TestBadDuplexSettingsAreExplained(t *testing.T) {
	for spec, want := range map[string]string{
		"duplex:preset=heavy":           "one of standard, lean, no-delay",
		"duplex:overhead=0.5":           "frugal train --defense duplex",
		"duplex:preset=lean,model=file": "not both",
	} {
		_, err := openSpec(spec)
		require.ErrorContains(t, err, want)
	}
	for want, rules := range map[string]DuplexRules{
		"not a multiple of 0.05":    {Epoch: 0.33},
		"less than two epochs":      {MaxWait: new(1.5)},
		"follow: 2 is out of range": {Follow: new(2.0)},
		"does not take the 24":      {},
	} {
		_, err := NewDuplex(DuplexPolicy{DuplexRules: rules})
		require.ErrorContains(t, err, want)
	}
}
