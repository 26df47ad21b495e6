package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// errTimes ends an attempt to read signed times as directions.
var errTimes = errors.New("the values are times")

// readRows turns each row into a trace. Only the values tell directions from signed times, so it reads them as
// directions until one is not whole, which for times is in the first row, and then starts again.
func (r *reading) readRows(rows table) (Set, error) {
	set, err := r.readDirections(rows)
	if errors.Is(err, errTimes) {
		set, err = readSignedTimes(rows)
	}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(set, looksLikeTraffic) && slices.ContainsFunc(set, func(t Trace) bool { return !t.Failed() }) {
		return nil, errors.New("no value is negative, so no cell is incoming; want directions (±1) or signed times, not features")
	}
	return set, nil
}

func (r *reading) readDirections(rows table) (Set, error) {
	set := make(Set, 0, rows.len)
	marked := make(map[int][]int)
	var all magnitudes
	var zeros int
	var clock trend
	var room slab[Direction]
	err := rows.each(func(row *row) error {
		if directions, ok := row.directions(); ok {
			set = append(set, Trace{Directions: room.clone(directions)})
			return nil
		}
		numbers := row.numbers()
		directions := room.make(len(numbers))[:0]
		var values magnitudes
		for _, value := range numbers {
			switch {
			case math.Abs(value) == 1:
			case value == 0:
				zeros++
				continue
			case !whole(value):
				return errTimes
			case values.see(value):
				marked[len(set)] = append(marked[len(set)], len(directions))
			}
			directions = append(directions, directionOf(value))
		}
		if all.join(values); values.sizes {
			clock.follow(numbers)
		}
		set = append(set, Trace{Directions: slices.Clip(directions)})
		return nil
	})
	if err != nil {
		return nil, err
	}
	if clock.falls == 0 && clock.rises > 0 { // sizes go down as well as up
		r.note("the values are whole numbers that only grow, so they are read as signed times in seconds")
		return nil, errTimes
	}
	r.noteValues(all)
	if zeros > 0 {
		r.note("%d zeros before the last cell of a row have no direction and are left out", zeros)
	}
	for i, cells := range marked {
		if !all.sizes {
			set[i].markDummies(cells)
		}
	}
	return set, nil
}

// zeroTime stands for time 0 in the arrays that we write, so that the cell keeps a sign for programs that look at no
// sign bit. It is a normal float32, and no clock resolves it.
const zeroTime = 0x1p-100

// readSignedTimes reads direction × time. A zero before a row's last cell is a cell at time 0, with the direction of its sign bit.
func readSignedTimes(rows table) (Set, error) {
	set := make(Set, 0, rows.len)
	var clock trend
	var directionSlab slab[Direction]
	var timeSlab slab[float64]
	err := rows.each(func(row *row) error {
		numbers := row.numbers()
		directions, times := directionSlab.make(len(numbers)), timeSlab.make(len(numbers))
		if i := splitSigns(directions, times, numbers); i >= 0 {
			return fmt.Errorf("column %d is %v, which is not a time in seconds", i, numbers[i])
		}
		// The first rows tell a clock from features as well as all do.
		if clock.rises+clock.falls < trendSteps {
			clock.follow(times)
		}
		set = append(set, Trace{Directions: directions, Times: times})
		return nil
	})
	// Real clocks step back now and then; features do so about as often as they step forward.
	if err == nil && clock.falls > 1+clock.rises/2 {
		err = fmt.Errorf("not signed times: the magnitudes fall %d times and rise %d times, as features would", clock.falls, clock.rises)
	}
	return set, err
}

// splitSigns returns the place of the first value that is no time, or -1.
func splitSigns(directions []Direction, times, values []float64) int {
	directions, times = directions[:len(values)], times[:len(values)] // spares the loop its bounds checks
	// Magnitudes compare as their bits do, with NaN above all.
	zero, limit := math.Float64bits(zeroTime), math.Float64bits(maxSeconds)
	for i, value := range values {
		bits := math.Float64bits(value)
		magnitude := bits &^ (1 << 63)
		if magnitude > limit {
			return i
		}
		if magnitude == zero {
			magnitude = 0
		}
		directions[i], times[i] = Direction(int64(bits)>>63|1), math.Float64frombits(magnitude)
	}
	return -1
}

const trendSteps = 200_000

// trend counts how the magnitudes move along rows. A step up from zero says nothing, since zero may be padding.
type trend struct{ rises, falls int }

func (t *trend) follow(row []float64) {
	for i := 1; i < len(row); i++ {
		if step := math.Abs(row[i]) - math.Abs(row[i-1]); step > 0 && row[i-1] != 0 {
			t.rises++
		} else if step < 0 {
			t.falls++
		}
	}
}
