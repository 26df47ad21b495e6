package dataset

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"strconv"

	"github.com/frugal-wf/frugal/internal/textfile"
)

// relayCircuit is a line of a relay's cell log.
type relayCircuit struct {
	Domain string `json:"domain"`
	Suffix string `json:"shortest_private_suffix"`
	Port   int    `json:"port"`
	// Each cell is [time, side, direction, cell command, relay command].
	Cells [][]float64 `json:"cells"`
}

// parseRelayLog reads lines of "650 GWF {json}". The label is the domain, unless most domains are addresses,
// as in a simulation that serves each site on a port of its own.
func parseRelayLog(r io.Reader) (parsed, error) {
	var p parsed
	var ports []string
	addresses := 0
	cells := newBuilder()
	defer cells.release()
	err := textfile.Lines(r, func(line []byte) error {
		if _, object, found := bytes.Cut(line, []byte("650 GWF")); found {
			line = object
		} else if line[0] != '{' {
			return errors.New("not a relay's cell log: want 650 GWF and a JSON object")
		}
		var circuit relayCircuit
		if err := json.Unmarshal(line, &circuit); err != nil {
			return fmt.Errorf("truncated or damaged JSON: %w", err)
		}
		if err := circuit.addCells(cells); err != nil {
			return err
		}
		if len(p.traces) == maxLogTraces {
			return errLogTooLong
		}
		t, port := cells.take(), strconv.Itoa(circuit.Port)
		t.Site = cmp.Or(circuit.Suffix, circuit.Domain, port)
		if _, err := netip.ParseAddr(circuit.Domain); err == nil {
			t.Site = circuit.Domain
			addresses++
		}
		p.traces, ports = append(p.traces, t), append(ports, port)
		return nil
	})
	if 2*addresses > len(p.traces) {
		p.remarks = []string{"the domains are addresses, so the port is the label"}
		for i := range p.traces {
			p.traces[i].Site = ports[i]
		}
	}
	return p, err
}

func (c relayCircuit) addCells(cells *builder) error {
	if c.Cells == nil {
		return errors.New(`the circuit has no "cells"`)
	}
	const fields, fromClient, toClient = 5, 0, 1
	for i, cell := range c.Cells {
		if len(cell) != fields || cell[2] != fromClient && cell[2] != toClient || math.Abs(cell[0]) > maxSeconds {
			return fmt.Errorf("cell %d: want [seconds, side, direction (0 or 1), command, relay command]", i)
		}
		if err := cells.add(cell[0], directionIf(cell[2] == fromClient), false); err != nil {
			return err
		}
	}
	return nil
}
