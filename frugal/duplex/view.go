package duplex

import (
	"math"
	"slices"

	"github.com/frugal-wf/frugal/internal/pacing"
)

// view is what an observer sees of one end in a batch of episodes: its cells in each epoch. The slots within an epoch,
// and the cells that the client sends for those that it receives, follow from these counts.
type view struct {
	// rows has rowValues for each epoch of each episode. Episode i has the rows from bounds[i] to bounds[i+1].
	rows           []float32
	bounds, owners []int32
	// summaries has summaryValues for each episode.
	summaries []float32
}

const (
	measures      = 18
	rowValues     = measures + pacing.Levels
	summaryValues = 11
)

func logCount(cells int) float32 { return float32(math.Log(float64(1+cells)))/2 - 2 }

// fill shows the client's cells beside the bridge's, and the bridge's by themselves.
func (v *view) fill(episodes []episode, end int) {
	*v = view{v.rows[:0], append(v.bounds[:0], 0), v.owners[:0], v.summaries[:0]}
	for i := range episodes {
		e := &episodes[i]
		sent := e.sides[end].sent
		for len(sent) > 1 && sent[len(sent)-1] == 0 {
			sent = sent[:len(sent)-1]
		}
		v.add(sent, e.sides[bridge].sent, e.rules.EpochSeconds(), e.propagate)
		for range sent {
			v.owners = append(v.owners, int32(i))
		}
		v.bounds = append(v.bounds, int32(len(v.owners)))
	}
}

func (v *view) add(sent, beside []int, epochSeconds float64, propagate bool) {
	total := 0
	for _, cells := range sent {
		total += cells
	}
	seconds := func(epochs int) float32 { return min(float32(epochs)*float32(epochSeconds)/10, 6) - 1 }
	thousands := func(cells int) float32 { return min(float32(cells)/2000, 8) - 1 }
	// The window has the next epoch's count, this one's, and those of the two before.
	var logs, plain [4]float32
	slide := func(epoch int) {
		cells := 0
		if epoch >= 0 && epoch < len(sent) {
			cells = sent[epoch]
		}
		logs = [4]float32{logCount(cells), logs[0], logs[1], logs[2]}
		plain = [4]float32{min(float32(cells)/300, 4) - 0.5, plain[0], plain[1], plain[2]}
	}
	for epoch := -2; epoch <= 0; epoch++ {
		slide(epoch)
	}
	summary, sofar := extend(&v.summaries, summaryValues), 0
	clear(summary)
	for epoch, cells := range sent {
		slide(epoch + 1)
		sofar += cells
		row := extend(&v.rows, rowValues)
		clear(row)
		copy(row, logs[:])
		copy(row[4:], plain[:])
		copy(row[8:], []float32{logCount(sofar) - 1, thousands(sofar), logCount(total-sofar) - 1, thousands(total - sofar),
			seconds(epoch), 2*logCount(epoch) + 2, seconds(len(sent) - epoch), logCount(beside[epoch])})
		if logs[1] == logs[2] {
			row[16] = 1
		}
		if propagate {
			row[17], summary[10] = 1, 2
		}
		row[measures+min(max(int(pacing.LevelOf(float64(max(cells, 1))/epochSeconds)+0.5), 0), pacing.Levels-1)] = 2
		if mark := slices.Index([]int{1, 3, 5, 8, 12, 18}, epoch); mark >= 0 {
			summary[4+mark] = row[8]
		}
	}
	copy(summary, []float32{4*logCount(total) - 7, thousands(total), seconds(len(sent)) - 1, 2*logCount(slices.Max(sent)) - 2})
}
