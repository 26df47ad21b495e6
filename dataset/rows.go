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
	cells := make([]signedCells, 0, rows.len)
	var sizes bool
	var zeros int
	var clock trend
	err := rows.each(func(row []float64) error {
		c := signedCells{directions: make([]Direction, 0, len(row))}
		for _, value := range row {
			switch {
			case math.Abs(value) == 1:
				c.directions = append(c.directions, directionOf(value))
			case value == 0:
				zeros++
			case whole(value):
				c.add(value)
			default:
				return errTimes
			}
		}
		if c.sizes {
			sizes = true
			clock.follow(row)
		}
		cells = append(cells, c)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if clock.falls == 0 && clock.rises > 0 { // sizes go down as well as up
		r.note("the values are whole numbers that only grow, so they are read as signed times in seconds")
		return nil, errTimes
	}
	if sizes {
		r.note(sizesNote)
	}
	if zeros > 0 {
		r.note("%d zeros before the last cell of a row have no direction and are left out", zeros)
	}
	set := make(Set, len(cells))
	for i, c := range cells {
		set[i] = c.trace(sizes)
	}
	return set, nil
}

// readSignedTimes reads direction × time. A zero before a row's last cell is a cell at time 0, with the direction of its sign bit.
func readSignedTimes(rows table) (Set, error) {
	set := make(Set, 0, rows.len)
	var clock trend
	err := rows.each(func(row []float64) error {
		t := Trace{Directions: make([]Direction, len(row)), Times: make([]float64, len(row))}
		for i, value := range row {
			t.Directions[i], t.Times[i] = directionOf(value), math.Abs(value)
			if !(t.Times[i] <= maxSeconds) {
				return fmt.Errorf("column %d is %v, which is not a time in seconds", i, value)
			}
		}
		clock.follow(row)
		set = append(set, t)
		return nil
	})
	// Real clocks step back now and then; features do so about as often as they step forward.
	if err == nil && clock.falls > 1+clock.rises/2 {
		err = fmt.Errorf("not signed times: the magnitudes fall %d times and rise %d times, as features would", clock.falls, clock.rises)
	}
	return set, err
}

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
