package frugal

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/frugal-wf/frugal/dataset"
)

// Transition is one step of one episode.
type Transition struct {
	// Before and After are what Episode.Observed returned around the step.
	Before, After dataset.Trace
	// Action is what Episode.Apply returned.
	Action Action
	// Reward is After's, and RewardBefore is Before's.
	Reward, RewardBefore float64
	// Remaining is the episode's after the step. Zero means that it is done.
	Remaining int
}

// replay is a ring of the latest transitions. The encoder is frozen, so a state can be recomputed from its trace, which
// at a bit per cell is a sixth of the size. Records are equal in size, so the ring is also its own checkpoint:
//
//	before, after   each a uint32 of cells, then one bit per cell, set for outgoing
//	rewards         two float32s: after the step, and before
//	remaining       uint32
//	count           uint32
//	positions       count uint32s, in room for BlocksPerStep
type replay struct {
	cells, maxInsertions, capacity int
	// added counts every transition so far; the oldest have been overwritten.
	added   int
	records []byte
}

func newReplay(cfg *Config) *replay {
	return &replay{cells: cfg.encoder().cells(), maxInsertions: cfg.BlocksPerStep, capacity: cfg.Replay}
}

func (r *replay) traceBytes() int  { return 4 + (r.cells+7)/8 }
func (r *replay) recordBytes() int { return 2*r.traceBytes() + 16 + 4*r.maxInsertions }
func (r *replay) len() int         { return min(r.added, r.capacity) }

func (r *replay) record(i int) []byte { return r.records[i*r.recordBytes():][:r.recordBytes()] }

func (r *replay) add(t Transition) {
	if room := r.capacity * r.recordBytes(); cap(r.records) < room { // reserved at once, resident only as it is written
		r.records = append(make([]byte, 0, room), r.records...)
	}
	r.records = r.records[:min(r.added+1, r.capacity)*r.recordBytes()]
	record := r.record(r.added % r.capacity)
	r.added++
	clear(record)
	r.putTrace(record, t.Before)
	r.putTrace(record[r.traceBytes():], t.After)
	words := []uint32{
		math.Float32bits(float32(t.Reward)), math.Float32bits(float32(t.RewardBefore)), uint32(t.Remaining), uint32(len(t.Action)),
	}
	for _, insertion := range t.Action {
		words = append(words, uint32(insertion.At))
	}
	for i, word := range words {
		binary.LittleEndian.PutUint32(record[2*r.traceBytes()+4*i:], word)
	}
}

// sample draws uniformly, with replacement. The traces hold only directions, and the insertions only positions.
func (r *replay) sample(count int, random *rand.Rand) []Transition {
	batch := make([]Transition, count)
	for i := range batch {
		record := r.record(random.IntN(r.len()))
		word := func(i int) uint32 { return binary.LittleEndian.Uint32(record[2*r.traceBytes()+4*i:]) }
		batch[i] = Transition{
			Before: r.trace(record), After: r.trace(record[r.traceBytes():]),
			Reward: float64(math.Float32frombits(word(0))), RewardBefore: float64(math.Float32frombits(word(1))),
			Remaining: int(word(2)), Action: make(Action, word(3)),
		}
		for j := range batch[i].Action {
			batch[i].Action[j].At = int(word(4 + j))
		}
	}
	return batch
}

func (r *replay) putTrace(record []byte, trace dataset.Trace) {
	directions := trace.Directions[:min(trace.Len(), r.cells)]
	binary.LittleEndian.PutUint32(record, uint32(len(directions)))
	bit := func(d dataset.Direction) byte { return byte(d+1) / 2 }
	whole := len(directions) / 8
	for i := range whole {
		d := (*[8]dataset.Direction)(directions[8*i:])
		record[4+i] = bit(d[0]) | bit(d[1])<<1 | bit(d[2])<<2 | bit(d[3])<<3 | bit(d[4])<<4 | bit(d[5])<<5 | bit(d[6])<<6 | bit(d[7])<<7
	}
	for i, direction := range directions[8*whole:] {
		record[4+whole] |= bit(direction) << i
	}
}

func (r *replay) trace(record []byte) dataset.Trace {
	cells := int(binary.LittleEndian.Uint32(record))
	directions := make([]dataset.Direction, (cells+7)/8*8)
	for i, bits := range record[4:][:len(directions)/8] {
		*(*[8]dataset.Direction)(directions[8*i:]) = directionsOfByte[bits]
	}
	return dataset.Trace{Directions: directions[:cells]}
}

var directionsOfByte = func() (table [256][8]dataset.Direction) {
	for bits := range table {
		for i := range 8 {
			table[bits][i] = dataset.Direction(bits>>i&1)*2 - 1
		}
	}
	return table
}()
