package transport

import (
	"errors"
	"time"

	"github.com/frugal-wf/frugal/defenses"
)

var errOutOfTurn = errors.New("the other end sent a frame that it may not send")

// load is what a schedule knows of the page load. Only the client starts one, so the ends cannot start two at once:
// a bridge that has cells asks for a load, and holds them until then.
type load struct {
	running  bool // new cells go to the machine
	asked    bool // the bridge has asked for a load
	owesEnd  bool // the client has yet to tell the bridge of the end
	peerMore bool // the other end has real cells waiting

	lastWritten, lastHeard time.Time // real cells, of this end and of the other
	lastBurst              time.Time // a real cell that was not alone
	lastCell               time.Time // any cell of either machine
	rideBy                 time.Time // until when a lone cell waits for a dummy's place; zero if none does

	announced, unstarted bool // an announcement holds, which the client tells the bridge; its load has yet to start
	site                 string
	finishing            bool // the announcer has said that the load is over

	peerEOF, peerClosing bool
	closing              bool // one of the ends has closed
	saidBye, heardBye    bool
}

// follows reports whether a cell comes soon after the one at *last, and makes it the last.
func (s *schedule) follows(last *time.Time) bool {
	soon := s.now.Sub(*last) < loneGap
	*last = s.now
	return soon
}

// write queues bytes.
func (s *schedule) write(bytes int) {
	lone := !s.follows(&s.lastWritten) && s.waiting() == 0 && bytes <= PayloadSize
	if s.unsent += bytes; !lone {
		s.lastBurst = s.now
	}
	s.route(lone)
}

// endStream queues the end of the stream, with flagClosing if this end reads no more either.
func (s *schedule) endStream(marker flags) {
	if s.closing {
		return
	}
	lone := s.waiting() == 0
	s.marker, s.closing = s.marker|marker, marker.has(flagClosing)
	s.route(lone)
}

// route deals with newly queued cells.
func (s *schedule) route(lone bool) {
	s.rideBy = time.Time{}
	switch {
	case s.unstarted:
		s.start(0)
	case lone && s.resting():
		// Amid padding, a frame out of step would show that it holds data. A machine may pad in answer to the other's.
		if s.wake > 0 || s.running && s.now.Sub(s.lastCell) < longestRide {
			s.rideBy = s.now.Add(longestRide)
		} else {
			s.sendLone()
		}
	case s.running:
		s.feed()
	case s.isClient:
		s.start(0)
	}
}

func (s *schedule) riding() bool { return !s.rideBy.IsZero() }

// sendLone is the only way past the machine.
func (s *schedule) sendLone() {
	s.rideBy = time.Time{}
	s.sendReal(header{flags: flagOutside})
}

// resting reports whether the connection is between loads. A defence that is not told of the end is left to stop by
// itself. Tor's idle padding must neither rouse it again, nor keep it going.
func (s *schedule) resting() bool {
	if !s.running || s.traits.End {
		return !s.running
	}
	pause := s.now.Sub(s.lastBurst)
	return pause >= longestPause || pause >= detectedPause && !s.announced
}

func (s *schedule) start(note uint32) {
	s.running, s.lastBurst = true, s.now
	s.asked, s.owesEnd, s.unstarted, s.finishing = false, false, false, false
	s.newMachine(s.site)
	s.step(defenses.Start, note)
	s.feed()
}

// end closes the load. Cells that still wait at the bridge are for the next one.
func (s *schedule) end() {
	s.running, s.told = false, 0
	if s.traits.End {
		s.owesEnd = s.isClient
		s.step(defenses.Ended, 0)
	}
}

func (s *schedule) announce(site string) {
	s.finish()
	s.announced, s.unstarted = true, true
	if s.traits.Label {
		s.site = site
	}
}

func (s *schedule) finish() {
	if s.announced && !s.unstarted {
		// Where the machines are not told of the end, the bridge must still learn that the announcement is over.
		s.finishing, s.owesEnd = true, s.owesEnd || !s.traits.End
	}
	s.announced, s.unstarted, s.site = false, false, ""
}

// receive deals with a frame from the other end.
func (s *schedule) receive(h header) {
	if !s.allows(h) {
		s.fail(errOutOfTurn)
		return
	}
	s.peerEOF, s.heardBye = s.peerEOF || h.flags.has(flagEOF), h.flags.has(flagBye)
	if h.flags.has(flagClosing) {
		// Nobody would read what waits here.
		s.closing, s.peerClosing, s.unsent, s.marker, s.told, s.rideBy = true, true, 0, 0, 0, time.Time{}
	}
	if s.saidBye {
		return
	}
	if h.flags.has(flagEnd) {
		if s.announced = false; s.running && s.traits.End {
			s.end()
		}
	}
	inside, bridgeIsBusy := !h.flags.has(flagOutside), h.flags.has(flagWanted)
	if h.real() {
		s.earn()
		if s.peerMore = h.flags.has(flagMore); s.follows(&s.lastHeard) && inside || s.peerMore {
			s.lastBurst, bridgeIsBusy = s.now, inside
		}
	}
	switch {
	case h.flags.has(flagStart):
		s.announced = h.flags.has(flagAnnounced)
		s.spend(startCost)
		s.start(h.note)
	case s.isClient && !s.closing && (bridgeIsBusy && !s.running || h.real() && s.unstarted):
		s.start(0)
	}
	switch {
	case !inside || s.machine == nil:
	case !h.real():
		s.lastCell = s.now
		s.step(defenses.ReceivedDummy, h.note)
	case s.running:
		s.lastCell = s.now
		s.step(defenses.Received, h.note)
	}
}

func (s *schedule) allows(h header) bool {
	var forbidden flags
	if s.isClient {
		forbidden = flagStart | flagEnd
	} else if !h.flags.has(flagStart) {
		forbidden = flagAnnounced
	}
	if !s.closing {
		forbidden |= flagBye
	}
	if !h.flags.has(flagEOF) {
		forbidden |= flagClosing
	}
	// Only its closing may follow the end of a stream: more such cells would earn padding and carry nothing.
	afterEOF := s.peerEOF && h.real() && (h.length > 0 || s.peerClosing || !h.flags.has(flagClosing))
	return !h.flags.has(forbidden) && !s.heardBye && !afterEOF
}

// endsAt returns when the client ends the load if nothing more happens, or the zero time.
func (s *schedule) endsAt() time.Time {
	pause := detectedPause
	if s.announced && !s.finishing {
		pause = longestPause
	}
	switch {
	case !s.isClient || !s.running || s.waiting() > 0:
		return time.Time{}
	case s.closing:
		return s.now
	case s.peerMore || !s.traits.End && s.wake > 0:
		return time.Time{}
	case s.traits.End && s.finishing:
		return s.now
	case !s.traits.End && s.lastCell.After(s.lastBurst):
		return s.lastCell.Add(pause)
	}
	return s.lastBurst.Add(pause)
}

// settle does what follows from the events so far. It returns when the schedule next needs the time, or the zero time.
func (s *schedule) settle() time.Time {
	if s.saidBye {
		return time.Time{}
	}
	if s.riding() && !s.rideBy.After(s.now) {
		s.sendLone()
	}
	if at := s.endsAt(); !at.IsZero() && !at.After(s.now) {
		s.end()
	}
	if !s.running && s.waiting() > 0 && !s.riding() && !s.asked {
		s.asked = true
		s.order(header{flags: flagOutside | flagWanted}, 1)
	}
	// While the machine still pads, the end rides on its next cell: a frame out of step would show when the data ended.
	if s.owesEnd && s.traits.End && s.wake == 0 {
		s.order(header{flags: flagOutside}, 1)
	}
	if s.closing && s.waiting() == 0 && s.wake == 0 && (!s.running || !s.traits.End) {
		s.saidBye, s.running, s.unstarted = true, false, false
		s.order(header{flags: flagOutside | flagBye}, 1)
	}
	return earlier(earlier(s.due(), s.rideBy), s.endsAt())
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
