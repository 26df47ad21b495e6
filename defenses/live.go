package defenses

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/frugal-wf/frugal/dataset"
)

// Live is a defence that can run on a connection: a pair of state machines, one at the client and one at the bridge.
// Its Defend method is one call of [Simulate], so what is measured is what a transport runs. [NewLive] writes the methods.
//
// Client and Bridge are called once for each page load, from several goroutines at once. A machine takes all of its
// randomness from rng, and shares nothing that changes with any other machine.
type Live interface {
	Defense
	// Traits says what the machines must be told, and how far their simulation can be trusted.
	Traits() Traits
	// Client returns the machine that sends outgoing cells. site is empty unless Traits asks for the label, and may
	// be empty or unknown even then.
	Client(site string, rng *rand.Rand) Machine
	// Bridge returns the machine that sends incoming cells. It never learns the site, only the client's notes.
	Bridge(rng *rand.Rand) Machine
}

// Machine decides when one end sends. It has no clock and no socket, and never holds a cell: whoever drives it keeps
// the real cells in a queue, so a machine cannot lose or reorder one.
type Machine interface {
	// Step is called for each event in turn, beginning with [Start].
	Step(e Event) Action
}

// MachineFunc makes a [Machine] of a function.
type MachineFunc func(e Event) Action

// Step calls f.
func (f MachineFunc) Step(e Event) Action { return f(e) }

// Forward is the [Machine] of an end that does nothing: it sends each real cell at once.
type Forward struct{}

// Step implements [Machine].
func (Forward) Step(e Event) Action { return Action{Send: e.Waiting} }

// EventKind says what happened at one end.
type EventKind uint8

// The kinds of event.
const (
	// Start is a machine's first event. The bridge's carries the note that the client gave in answer to its own.
	Start EventKind = iota
	// Queued means that one real cell joined this end's queue.
	Queued
	// Received means that one real cell came from the other end.
	Received
	// ReceivedDummy means that one dummy came from the other end.
	ReceivedDummy
	// Timer means that the time in the last [Action.Wake] has come.
	Timer
	// Ended means that the page has loaded: the queue is empty and stays so. Only a defence whose [Traits] ask for it
	// gets this event. The bridge hears it from the client.
	Ended
)

// Event is all that a machine learns.
type Event struct {
	Kind EventKind
	// Note is what the other end attached to a received cell or to the start, or 0. On a real connection the other
	// end may lie, so a machine must bound what a note can make it do.
	Note uint32
	// Waiting is the number of real cells in this end's queue, a newly queued one included.
	Waiting int
	// Now is the seconds since this end's Start. It never decreases. At a Timer it is the time asked for, unless
	// that had already passed, even if a real clock wakes the machine late.
	Now float64
}

// Action is a machine's answer to an event. The zero value sends nothing and sets no timer.
type Action struct {
	// Send is the number of cells to send now: real ones while any are waiting, and dummies for the rest.
	Send int
	// Note, unless 0, rides on the last of those cells, hidden from an observer. It therefore needs a cell, except in
	// the client's answer to Start, where it goes to the bridge's Start.
	Note uint32
	// Wake is when the machine wants a Timer event, on the clock of [Event.Now]. Every action replaces the timer, so
	// a machine repeats a time that it still wants. 0 and +Inf set none, and a time that has passed fires at once.
	Wake float64
}

// Valid reports whether the action can be carried out. The note of the client's answer to Start must be taken off first.
func (a Action) Valid() bool { return a.Send >= 0 && a.Wake >= 0 && (a.Note == 0 || a.Send > 0) }

// Traits is what a report must say about a defence, so that unlike defences are not taken for equals.
type Traits struct {
	// WholeTrace means that the defence sees each load's future, and so cannot run live.
	WholeTrace bool `json:"whole_trace"`
	// Label means that the client is told which site it is loading.
	Label bool `json:"label"`
	// End means that both ends are told when the load has ended. A real connection notices that late.
	End bool `json:"end_of_load"`
	// Approximate means that the simulation is known to differ from the defence on a real connection.
	Approximate bool `json:"approximate"`
	// Untimed means that the machines set no timer and ignore [Event.Now], so they run on traces without times too.
	Untimed bool `json:"-"`
}

// Told says in words what the defence knows beyond the cells so far.
func (t Traits) Told() string {
	var told []string
	if t.WholeTrace {
		told = append(told, "the whole trace")
	}
	if t.Label {
		told = append(told, "the site")
	}
	if t.End {
		told = append(told, "the end of the load")
	}
	return cmp.Or(strings.Join(told, " and "), "nothing")
}

// TraitsOf returns what d's Traits method does. A defence without one sees whole traces.
func TraitsOf(d Defense) Traits {
	if described, ok := d.(interface{ Traits() Traits }); ok {
		return described.Traits()
	}
	return Traits{WholeTrace: true}
}

// AsLive returns d as a defence that can run on a connection, or an error that says why it cannot.
func AsLive(d Defense) (Live, error) {
	switch d := d.(type) {
	case Live:
		return d, nil
	case unfitted:
		return nil, fmt.Errorf("defence %s: there are no traces here to fit overhead= on; give the spec that frugal defend reports for it", d.Name())
	}
	return nil, fmt.Errorf("defence %s needs each trace whole, so it cannot run on a connection", d.Name())
}

// NewLive makes a [Live] defence of the two functions that make its machines.
func NewLive(name string, traits Traits, client func(site string, rng *rand.Rand) Machine, bridge func(rng *rand.Rand) Machine) Live {
	return &pair{name, traits, client, bridge}
}

type pair struct {
	name   string
	traits Traits
	client func(site string, rng *rand.Rand) Machine
	bridge func(rng *rand.Rand) Machine
}

func (p *pair) Name() string                               { return p.name }
func (p *pair) Traits() Traits                             { return p.traits }
func (p *pair) Client(site string, rng *rand.Rand) Machine { return p.client(site, rng) }
func (p *pair) Bridge(rng *rand.Rand) Machine              { return p.bridge(rng) }

func (p *pair) Defend(ctx context.Context, traces dataset.Set, draw Draw) (dataset.Set, error) {
	return Simulate(ctx, p, traces, draw)
}
