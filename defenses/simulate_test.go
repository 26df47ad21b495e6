package defenses_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

type (
	event  = defenses.Event
	action = defenses.Action
)

// live is a defence for one load at a time, since its machines are made once.
func live(traits defenses.Traits, client, bridge defenses.MachineFunc) defenses.Live {
	return defenses.NewLive("test", traits,
		func(string, *rand.Rand) defenses.Machine { return client }, func(*rand.Rand) defenses.Machine { return bridge })
}

var forward = defenses.Forward{}.Step

// holdOneSecond sends whatever waits a second after the last cell was queued.
func holdOneSecond() defenses.MachineFunc {
	var wake float64
	return func(e event) action {
		switch e.Kind {
		case defenses.Queued:
			wake = e.Now + 1
		case defenses.Timer:
			wake = 0
			return action{Send: e.Waiting}
		}
		return action{Wake: wake}
	}
}

func TestEachEndHearsOnlyWhatHasReachedIt(t *testing.T) {
	var client, bridge []event
	d := live(defenses.Traits{End: true}, func(e event) action {
		client = append(client, e)
		return map[defenses.EventKind]action{defenses.Start: {Note: 7}, defenses.Queued: {Send: 2, Note: 8}}[e.Kind]
	}, func(e event) action {
		bridge = append(bridge, e)
		return action{Send: e.Waiting, Note: uint32(9 * e.Waiting)}
	})
	defended := defend(t, d, dataset.Set{trace("OI", 100, 102)}, defenses.Draw{Link: defenses.Link{Latency: 0.25}})

	assert.Equal(t, trace("OoI", 100, 100, 102), defended[0])
	assert.Equal(t, []event{
		{Kind: defenses.Start}, {Kind: defenses.Queued, Waiting: 1}, {Kind: defenses.Received, Note: 9, Now: 2}, {Kind: defenses.Ended, Now: 2},
	}, client)
	// The bridge's clock starts at 100.25, and its cell must leave at 101.75 to be seen at 102.
	assert.Equal(t, []event{
		{Kind: defenses.Start, Note: 7}, {Kind: defenses.Received}, {Kind: defenses.ReceivedDummy, Note: 8},
		{Kind: defenses.Queued, Waiting: 1, Now: 1.5}, {Kind: defenses.Ended, Now: 2},
	}, bridge)
}

func TestLabelAndEndAreToldOnlyOnRequest(t *testing.T) {
	for _, asks := range []bool{false, true} {
		var site string
		var ended bool
		machine := defenses.MachineFunc(func(e event) action {
			ended = ended || e.Kind == defenses.Ended
			return forward(e)
		})
		defend(t, defenses.NewLive("test", defenses.Traits{Label: asks, End: asks}, func(told string, _ *rand.Rand) defenses.Machine {
			site = told
			return machine
		}, func(*rand.Rand) defenses.Machine { return machine }), dataset.Set{trace("OI", 0, 1)}, defenses.Draw{})
		assert.Equal(t, asks, site == "0")
		assert.Equal(t, asks, ended)
	}
}

func TestPropagation(t *testing.T) {
	load := trace("OIIOI", 0, 0.25, 2, 3, 5)
	for link, want := range map[defenses.Link]dataset.Trace{
		{}:             trace("IOIOI", 0.25, 1, 2, 4, 5),
		{Latency: 0.5}: trace("IOIOI", 0.25, 1, 2, 4, 5),
		// Each request is a second late, and so is all that follows it.
		{Propagate: true}: trace("OIIOI", 1, 1.25, 3, 5, 7),
		// The first incoming cell came too soon to be an answer.
		{Propagate: true, Latency: 0.5}: trace("IOIOI", 0.25, 1, 3, 5, 7),
		// Only the last is an answer, and only to the first request.
		{Propagate: true, Latency: 2}: trace("IOIOI", 0.25, 1, 2, 4, 6),
	} {
		got := defend(t, live(defenses.Traits{}, holdOneSecond(), forward), dataset.Set{load}, defenses.Draw{Link: link})[0]
		assert.Equal(t, spell(want), spell(got), "%+v", link)
		assert.Equal(t, want.Times, got.Times, "%+v", link)
	}
}

func TestForwardingChangesNothingOverAnyLink(t *testing.T) {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 2, Visits: 3})
	for _, link := range []defenses.Link{{}, {Latency: 0.3}, {Propagate: true}, {Latency: 0.3, Propagate: true}} {
		got, err := defenses.Simulate(t.Context(), defenses.None{}, traces, defenses.Draw{Link: link})
		require.NoError(t, err)
		for i := range traces {
			assert.Equal(t, traces[i].Observed(), got[i].Observed(), "%+v", link)
		}
	}
}

func TestTimesAreNeededUnlessUntimed(t *testing.T) {
	traces := dataset.Set{trace("OII")}
	_, _, err := defenses.Apply(t.Context(), open(t, "front"), traces, defenses.Draw{})
	require.ErrorIs(t, err, defenses.ErrNeedsTimes)

	echo := live(defenses.Traits{Untimed: true}, func(e event) action { return action{Send: e.Waiting + 1} }, forward)
	got := defend(t, echo, traces, defenses.Draw{Link: defenses.Link{Latency: 1}})
	assert.Equal(t, trace("oOoIoIo"), got[0])
}

func TestUnsortedTimesAreRaised(t *testing.T) {
	got := defend(t, live(defenses.Traits{}, forward, forward), dataset.Set{trace("OIOI", 1, 0, 3, 2)}, defenses.Draw{})
	assert.Equal(t, []float64{1, 1, 3, 3}, got[0].Times)
}

func TestRunawaysAreRefused(t *testing.T) {
	always := func(a action) defenses.MachineFunc { return func(event) action { return a } }
	for _, c := range []struct {
		client, bridge defenses.MachineFunc
		want           string
	}{
		{always(action{Send: math.MaxInt}), forward, "padding does not end"},
		{always(action{Send: 1}), always(action{Send: 1}), "padding does not end"},
		{always(action{Wake: 1}), forward, "timers never end"},
		{always(action{}), forward, "1 outgoing and 0 incoming are waiting"},
		{always(action{Send: -1}), forward, "must be at least 0"},
		{always(action{Wake: math.NaN()}), forward, "must be at least 0"},
		{forward, always(action{Note: 1}), "a Note needs a cell"},
	} {
		_, _, err := defenses.Apply(t.Context(), live(defenses.Traits{}, c.client, c.bridge), dataset.Set{trace("OI", 0, 1)}, defenses.Draw{})
		require.ErrorContains(t, err, c.want)
	}
}

func TestTheLimitOnPaddingHoldsForTheWholeSet(t *testing.T) {
	tamaraw, hour := open(t, "tamaraw"), trace("OI", 0, 3600)
	defend(t, tamaraw, copies(hour, 1), defenses.Draw{})
	_, _, err := defenses.Apply(t.Context(), tamaraw, copies(hour, 100_000), defenses.Draw{})
	require.ErrorContains(t, err, "out of all proportion")
}

func TestBadLinks(t *testing.T) {
	traces := dataset.Set{trace("O", 0)}
	for _, latency := range []float64{-1, 50, math.NaN()} {
		_, _, err := defenses.Apply(t.Context(), defenses.None{}, traces, defenses.Draw{Link: defenses.Link{Latency: latency}})
		require.ErrorContains(t, err, "latency must be from 0 to 5 seconds")
	}
	late := defenses.PerTrace("late", func(dataset.Trace, *rand.Rand) (dataset.Trace, error) { return trace("O", 1), nil })
	propagated := defenses.Draw{Link: defenses.Link{Propagate: true}}
	_, _, err := defenses.Apply(t.Context(), late, traces, propagated)
	require.ErrorContains(t, err, "its delays cannot be propagated")
	defend(t, defenses.Random{Overhead: 1}, traces, propagated)
}

func TestProgressCountsTheInputCells(t *testing.T) {
	var reports [][2]int
	defend(t, open(t, "front"), copies(trace("OI", 0, 1), 3), defenses.Draw{Progress: func(done, total int) {
		reports = append(reports, [2]int{done, total})
	}})
	assert.Equal(t, [][2]int{{2, 6}, {4, 6}, {6, 6}}, reports)
}
