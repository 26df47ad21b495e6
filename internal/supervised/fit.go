package supervised

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/seed"
)

// Plan says what to fit a network to, and how.
type Plan struct {
	// Training returns the traces of an epoch, counted from 1. It may draw them afresh.
	Training func(ctx context.Context, epoch int) (dataset.Set, error)
	// Validation picks the epoch to keep. Without it, the last is kept.
	Validation    dataset.Set
	Epochs, Batch int
	Method        nn.Method
	// Rate holds for the first half of the run, then falls to zero along half a cosine.
	Rate float64
	Seed uint64
	// Progress, if set, is called after each epoch.
	Progress func(Epoch)
}

// Epoch reports on one pass over the training traces.
type Epoch struct {
	// Number counts from 1 to Of.
	Number int `json:"epoch"`
	Of     int `json:"epochs"`
	// Loss is the mean cross-entropy of the training batches.
	Loss float64 `json:"loss"`
	// The validation figures are zero when there are no validation traces.
	ValidationAccuracy float64 `json:"validation_accuracy"`
	ValidationLoss     float64 `json:"validation_loss"`
}

// History reports on a whole run.
type History struct {
	Epochs []Epoch `json:"epochs"`
	// Best is the epoch whose weights were kept.
	Best Epoch `json:"best"`
	// TracesPerSecond leaves out validation and the drawing of traces. It is not saved, so that a seed repeats a file.
	TracesPerSecond float64 `json:"-"`
}

// Fit trains the network and leaves it with the weights of its best epoch.
func (n *Network) Fit(ctx context.Context, plan Plan) (history History, err error) {
	err = n.Engine.Run(func(s *cgo.Scope) {
		optimizer := nn.NewOptimizer(s, plan.Method, plan.Rate, n.Weights)
		defer optimizer.State.Free()
		var (
			best    map[string]modelfile.Tensor
			seen    int
			elapsed time.Duration
		)
		for number := 1; number <= plan.Epochs; number++ {
			traces, err := plan.Training(ctx, number)
			s.Check(err)
			start := time.Now()
			epoch := Epoch{Number: number, Of: plan.Epochs, Loss: n.runEpoch(ctx, s, optimizer, plan, number, traces)}
			seen, elapsed = seen+len(traces), elapsed+time.Since(start)

			if len(plan.Validation) == 0 {
				history.Best = epoch
			} else {
				epoch.ValidationAccuracy, epoch.ValidationLoss, err = n.Score(ctx, plan.Validation)
				s.Check(err)
				if epoch.ValidationAccuracy >= history.Best.ValidationAccuracy {
					s.Temporary(func() { history.Best, best = epoch, n.Weights.Export(s) })
				}
			}
			history.Epochs = append(history.Epochs, epoch)
			if plan.Progress != nil {
				plan.Progress(epoch)
			}
		}
		if best != nil {
			n.Weights.Import(s, best)
		}
		history.TracesPerSecond = float64(seen) / elapsed.Seconds()
	})
	return history, err
}

func (n *Network) runEpoch(ctx context.Context, s *cgo.Scope, optimizer *nn.Optimizer, plan Plan, number int, traces dataset.Set) (meanLoss float64) {
	random := seed.New(plan.Seed, "epoch", number)
	traces = slices.Clone(traces)
	random.Shuffle(len(traces), func(i, j int) { traces[i], traces[j] = traces[j], traces[i] })
	// Batches are equal to within a trace, so none is dropped and none is too small to normalise.
	batches := max(min((len(traces)+plan.Batch-1)/plan.Batch, len(traces)/2), 1)
	for i := range batches {
		s.Check(ctx.Err())
		done := (float64(number-1) + float64(i)/float64(batches)) / float64(plan.Epochs)
		optimizer.Rate = plan.Rate * (1 + math.Cos(math.Pi*max(2*done-1, 0))) / 2
		batch := traces[i*len(traces)/batches : (i+1)*len(traces)/batches]
		meanLoss += n.Learn(nn.Pass{Scope: s, Rand: random, Warmup: optimizer.Steps + 1}, optimizer, batch) / float64(batches)
	}
	return meanLoss
}
