package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/frugal-wf/frugal/internal/textfile"
)

// circpadCell reads one of Tor's circuit-padding events as a client means it. It returns textfile.ErrIgnored for one that is no cell.
func circpadCell(name []byte) (direction Direction, dummy bool, err error) {
	switch string(name) {
	case "circpad_cell_event_nonpadding_sent":
		return Outgoing, false, nil
	case "circpad_cell_event_nonpadding_received":
		return Incoming, false, nil
	case "circpad_cell_event_padding_sent":
		return Outgoing, true, nil
	case "circpad_cell_event_padding_received":
		return Incoming, true, nil
	}
	const cellEvents = "circpad_cell_event_"
	if lower := strings.ToLower(string(name)); strings.HasPrefix(lower, cellEvents) || strings.HasPrefix(cellEvents, lower) {
		return 0, false, fmt.Errorf("truncated or damaged: %.60q is no event of Tor's", name)
	}
	return 0, false, textfile.ErrIgnored
}

// parseCircpad reads lines of "nanoseconds event [argument]" as if a client had recorded them.
func parseCircpad(r io.Reader) (parsed, error) {
	var p parsed
	var clock fileClock
	cells := newBuilder()
	defer cells.release()
	err := textfile.Lines(r, func(line []byte) error {
		stamp, rest := cutWord(line)
		name, _ := cutWord(rest)
		if len(stamp) == 0 || !clock.started && !bytes.ContainsAny(line, "0123456789") { // an empty row, or a header
			return textfile.ErrIgnored
		}
		if len(name) == 0 {
			return errors.New("truncated or not a circuit-padding trace: want nanoseconds and an event")
		}
		at, err := clock.seconds(stamp)
		if err != nil {
			return err
		}
		p.byClient = p.byClient || bytes.HasPrefix(name, []byte("connection_ap_"))
		direction, dummy, err := circpadCell(name)
		if err != nil {
			return err
		}
		return cells.add(at, direction, dummy)
	})
	p.traces = Set{cells.take()}
	return p, err
}

// cutWord returns the first word. Lines differ in their number of words, so they are no table.
func cutWord(text []byte) (word, rest []byte) {
	const separators = " \t,;\""
	text = bytes.TrimLeft(text, separators)
	if end := bytes.IndexAny(text, separators); end >= 0 {
		return text[:end], text[end:]
	}
	return text, nil
}

// orientCircpad turns traces that a relay recorded to the client's side. The files do not name their side, but only
// a client opens streams, and it speaks first and receives more than it sends.
func (r *reading) orientCircpad(files []*traceFile) error {
	var byClient bool
	var spokeFirst, sent int
	for _, f := range files {
		t := f.traces[0]
		if byClient = byClient || f.byClient; t.Len() > 0 {
			spokeFirst += int(t.Directions[0])
			sent += 2*t.outgoing() - t.Len()
		}
	}
	switch {
	case r.options.Format == FormatCircpadRelay:
	case r.options.Format == FormatCircpadClient, byClient, spokeFirst >= 0 && sent <= 0:
		return nil
	case spokeFirst <= 0 && sent >= 0:
		r.note("a relay recorded these traces, so what it sent is incoming; the format %s says otherwise", FormatCircpadClient)
	case sent < 0:
		return nil // a client's, whose start was dropped
	default:
		return fmt.Errorf("%s: the side that recorded it speaks first as a client does, but sends more as a relay does; "+
			"give the format %s or %s", r.Path, FormatCircpadClient, FormatCircpadRelay)
	}
	for _, f := range files {
		for i := range f.traces[0].Directions {
			f.traces[0].Directions[i] *= -1
		}
	}
	return nil
}

var torLogEvent = regexp.MustCompile(`timestamp=(\d+)\s+source=(client|relay)\s+client_circ_id=(\d+)\s+event=(\w+)`)

// parseTorLog reads the circuit-padding events among a log's other lines, as one trace for each circuit that has cells.
func parseTorLog(r io.Reader) (parsed, error) {
	var order []*events
	circuits := make(map[string]*events)
	err := textfile.Lines(r, func(line []byte) error {
		_, rest, found := bytes.Cut(line, []byte("circpad_trace_event"))
		if !found {
			return textfile.ErrIgnored
		}
		match := torLogEvent.FindSubmatch(rest)
		if match == nil {
			return errors.New("truncated or damaged: want timestamp=, source=, client_circ_id= and event=")
		}
		direction, dummy, err := circpadCell(match[4])
		if err != nil {
			return err
		}
		at, err := parseNanoseconds(match[1])
		if err != nil {
			return err
		}
		if string(match[2]) == "relay" {
			direction *= -1
		}
		id := string(match[2]) + string(match[3])
		if circuits[id] == nil {
			if len(order) == maxLogTraces {
				return errLogTooLong
			}
			circuits[id] = new(events)
			order = append(order, circuits[id])
		}
		return circuits[id].add(event{at, 1, direction, dummy})
	})
	if err != nil {
		return parsed{}, err
	}
	var p parsed
	for _, circuit := range order {
		p.traces = append(p.traces, circuit.trace())
	}
	return p, nil
}
