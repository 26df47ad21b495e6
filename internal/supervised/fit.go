package supervised

import (
	"context"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/seed"
)

// ShardTraces is the most traces that are defended at a time, so that a large set is never in memory twice.
const ShardTraces = 8192

// Course says what networks learn from.
type Course struct {
	Training dataset.Set
	// Observe, if set, returns some of the training traces as an epoch sees them. Epochs count from 1.
	Observe func(ctx context.Context, traces dataset.Set, epoch int) (dataset.Set, error)
	// Validation picks the epoch to keep. Without it, the last is kept.
	Validation dataset.Set
	Epochs     int
	Seed       uint64
	// Progress, if set, is called after each epoch, for each network.
	Progress func(Epoch)
}

// Epoch reports on one network's pass over the training traces.
type Epoch struct {
	// Part tells the networks or the phases of one attack apart. It is empty if there is only one.
	Part string `json:"part,omitempty"`
	// Number counts from 1 to Of.
	Number int `json:"epoch"`
	Of     int `json:"epochs"`
	// Loss is the mean over the training batches.
	Loss float64 `json:"loss"`
	// The validation figures are zero when there are no validation traces. Every site weighs the same in the accuracy.
	ValidationAccuracy float64 `json:"validation_accuracy"`
	ValidationLoss     float64 `json:"validation_loss"`
}

// History reports on a whole run.
type History struct {
	Epochs []Epoch `json:"epochs"`
	// Kept has, for each network, the epoch whose weights were kept.
	Kept []Epoch `json:"kept"`
	// TracesPerSecond leaves out validation and the drawing of traces. It is not saved, so that a seed repeats a file.
	TracesPerSecond float64 `json:"-"`
}

// Fit trains networks side by side on the same draws, and leaves each with the weights of its best epoch.
func Fit(ctx context.Context, course Course, plans ...Plan) (history History, err error) {
	students := make([]*student, len(plans))
	for i, plan := range plans {
		if students[i], err = newStudent(plan, len(plans)); err != nil {
			return history, err
		}
		defer students[i].optimizer.State.Free()
	}
	var elapsed time.Duration
	for number := 1; number <= course.Epochs; number++ {
		spent, err := course.runEpoch(ctx, number, students)
		if err != nil {
			return history, err
		}
		elapsed += spent
		for _, s := range students {
			if err := s.review(ctx, course.Validation); err != nil {
				return history, err
			}
			history.Epochs = append(history.Epochs, s.epoch)
			if course.Progress != nil {
				course.Progress(s.epoch)
			}
		}
	}
	for _, s := range students {
		if err := s.returnToBest(); err != nil {
			return history, err
		}
		history.Kept = append(history.Kept, s.best)
	}
	history.TracesPerSecond = float64(course.Epochs*len(course.Training)) / elapsed.Seconds()
	return history, nil
}

func (c Course) runEpoch(ctx context.Context, number int, students []*student) (spent time.Duration, err error) {
	traces := slices.Clone(c.Training)
	seed.New(c.Seed, "order", number).Shuffle(len(traces), func(i, j int) { traces[i], traces[j] = traces[j], traces[i] })
	for _, s := range students {
		s.epoch, s.random = Epoch{Part: s.Part, Number: number, Of: c.Epochs}, seed.New(c.Seed, "epoch"+s.Part, number)
	}
	shards := evenParts(traces, ShardTraces)
	for i, shard := range shards {
		if c.Observe != nil {
			if shard, err = c.Observe(ctx, shard, number); err != nil {
				return 0, err
			}
		}
		// The rate holds for the first half of the run, then falls to zero along half a cosine.
		pace := func(shardDone float64) float64 {
			done := (float64(number-1) + (float64(i)+shardDone)/float64(len(shards))) / float64(c.Epochs)
			return (1 + math.Cos(math.Pi*max(2*done-1, 0))) / 2
		}
		start := time.Now()
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(students[0].Network.Engine.Threads)
		for _, s := range students {
			group.Go(func() error {
				loss, err := s.learn(ctx, shard, pace)
				s.epoch.Loss += loss / float64(len(shards))
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return 0, err
		}
		spent += time.Since(start)
	}
	return spent, nil
}

// evenParts cuts traces into parts of about the given size, equal to within a trace. No trace is dropped, and no part
// is too small to normalise.
func evenParts(traces dataset.Set, size int) []dataset.Set {
	parts := make([]dataset.Set, max(min((len(traces)+size-1)/size, len(traces)/2), 1))
	for i := range parts {
		parts[i] = traces[i*len(traces)/len(parts) : (i+1)*len(traces)/len(parts)]
	}
	return parts
}
