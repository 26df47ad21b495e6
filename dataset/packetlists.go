package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/frugal-wf/frugal/internal/textfile"
)

// maxJSONBytes holds half a million packets. The decoder keeps a whole document in memory.
const maxJSONBytes = 64 << 20

// parsePacketJSON reads a document with a list of packets and its site's number.
func parsePacketJSON(r io.Reader) (parsed, error) {
	text, err := io.ReadAll(io.LimitReader(textfile.Decode(r), maxJSONBytes+1))
	if err != nil {
		return parsed{}, err
	}
	if len(text) > maxJSONBytes {
		return parsed{}, fmt.Errorf("the JSON is longer than the limit of %d MB", maxJSONBytes>>20)
	}
	var document struct {
		Packets  []jsonPacket `json:"packets"`
		Subclass any          `json:"subclass"`
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return parsed{}, fmt.Errorf("truncated or damaged JSON: %w", err)
	}
	if document.Packets == nil {
		return parsed{}, errors.New(`the JSON has no list of "packets"`)
	}
	var packets events
	for _, packet := range document.Packets {
		if err := packets.add(event(packet)); err != nil {
			return parsed{}, err
		}
	}
	t := packets.trace()
	switch site := document.Subclass.(type) {
	case string, float64:
		t.Site = textLabel(fmt.Sprint(site))
	}
	return parsed{traces: Set{t}, values: magnitudes{sizes: true, packets: true}}, nil
}

type jsonPacket event

// UnmarshalJSON implements json.Unmarshaler.
func (p *jsonPacket) UnmarshalJSON(text []byte) error {
	var fields struct{ Timestamp, Direction string }
	if err := json.Unmarshal(text, &fields); err != nil {
		return err
	}
	at, err := time.Parse(time.DateTime, strings.Replace(fields.Timestamp, "T", " ", 1)) // it takes a fraction too
	if err != nil {
		if at, err = time.Parse(time.RFC3339, fields.Timestamp); err != nil {
			return fmt.Errorf("a packet's timestamp is %.40q; want YYYY-MM-DD HH:MM:SS.ffffff", fields.Timestamp)
		}
	}
	if fields.Direction != "request" && fields.Direction != "response" {
		return fmt.Errorf("a packet's direction is %.20q; want request or response", fields.Direction)
	}
	*p = jsonPacket{at.UnixNano(), 1, directionIf(fields.Direction == "request"), false}
	return nil
}

// parseAWFCSV reads a table whose header names a timestamp, a direction and an ack column, and leaves out the acknowledgements.
func parseAWFCSV(r io.Reader) (parsed, error) {
	var columns textfile.Columns
	var packets events
	var places []int
	err := textfile.Lines(r, func(line []byte) (err error) {
		fields, err := columns.Split(line)
		if err != nil {
			return err
		}
		var values [3]float64
		for i, name := range [...]string{"timestamp", "direction", "ack"} {
			if len(places) == i {
				places = append(places, slices.IndexFunc(columns.Header, func(h string) bool { return strings.EqualFold(h, name) }))
			}
			if places[i] < 0 || places[i] >= len(fields) {
				return fmt.Errorf("not AWF's CSV: no column is named %s", name)
			}
			var ok bool
			if values[i], ok = textfile.Number(fields[places[i]]); !ok {
				return fmt.Errorf("the %s %.20q is not a number", name, fields[places[i]])
			}
		}
		switch at, direction, ack := values[0], values[1], values[2]; {
		case ack != 0:
			return textfile.ErrIgnored
		case direction != 1 && direction != -1:
			return fmt.Errorf("%v is not a direction: want +1 or -1", direction)
		case at < 0 || at > float64(time.Duration(1<<63-1)/time.Second):
			return errors.New("the timestamp is not a Unix time in seconds")
		default:
			// A float64 holds a Unix time to the microsecond.
			return packets.add(event{int64(at*1e6+0.5) * 1e3, 1, directionOf(direction), false})
		}
	})
	if err != nil {
		return parsed{}, err
	}
	packets.sort()
	return parsed{traces: Set{packets.trace()}, values: magnitudes{sizes: true, packets: true}}, nil
}
