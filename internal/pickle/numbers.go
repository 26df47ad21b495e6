package pickle

import (
	"encoding/binary"
	"math"
	"slices"
)

// numberRun stands in a list for that many numbers. Boxed one by one, a data set of lists would take five times the memory.
type numberRun []float64

const (
	// Python appends to a list 1,000 elements at a time, of at most 9 bytes each.
	runBytes = 9*1000 + 1
	// minRun leaves short lists, which may be shapes, as integers.
	minRun = 32
)

// packNumbers replaces the MARK at start, if only numbers and APPENDS follow it, with the appending of one numberRun.
func (w *rewriter) packNumbers(start int) bool {
	// Peeking moves the buffer, which is not worth it for the many marks of other objects.
	if first, err := w.r.Peek(1); err != nil || operands[first[0]].fixed == 0 {
		return false
	}
	code, _ := w.r.Peek(runBytes)
	run := w.numbers[:0]
	for at := 0; at < len(code); {
		opcode, argument := code[at], code[at+1:]
		if len(argument) < operands[opcode].fixed {
			return false
		}
		at += 1 + operands[opcode].fixed
		switch opcode {
		case opBinFloat:
			run = append(run, math.Float64frombits(binary.BigEndian.Uint64(argument)))
		case opBinInt:
			run = append(run, float64(int32(binary.LittleEndian.Uint32(argument))))
		case opBinInt1:
			run = append(run, float64(argument[0]))
		case opBinInt2:
			run = append(run, float64(binary.LittleEndian.Uint16(argument)))
		case opFrame:
		default:
			if w.numbers = run; opcode != opAppends || len(run) < minRun {
				return false
			}
			_, _ = w.r.Discard(at) // they were peeked at
			w.offset += int64(at)
			w.code, w.buffers = append(w.code[:start], opNextBuffer, opAppend), append(w.buffers, slices.Clone(run))
			return true
		}
	}
	return false
}
