package defenses

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/seed"
)

// ErrUnfitted is the error of a defence that was asked for an overhead, and has not been through [Fit].
var ErrUnfitted = errors.New("overhead= needs its knob fitted on training traces first; call defenses.Fit, or give the spec that an earlier fit reported")

// unfitted is what a spec opens to when it gives an overhead in place of its knob. It is not [Live], and does not run.
type unfitted struct {
	Defense  // with the knob at its default, for the name and the traits
	overhead float64
	knob     knob
	prefix   string                             // of the fitted spec, up to the knob's value
	open     func(spec string) (Defense, error) // opens such a spec
}

func (u unfitted) Traits() Traits { return TraitsOf(u.Defense) }

func (unfitted) Defend(context.Context, dataset.Set, Draw) (dataset.Set, error) {
	return nil, ErrUnfitted
}

// knob is the setting that [Fit] turns.
type knob struct {
	key              string
	start, low, high float64
	whole            bool
}

// round returns the nearest value in range that a spec can give in few digits.
func (k knob) round(value float64) float64 {
	if k.whole {
		value = math.Round(value)
	} else {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 4, 64), 64) // parses whatever was formatted
	}
	return min(max(value, k.low), k.high)
}

const (
	fitTraces    = 20_000 // a larger set is sampled; this many give its overhead to about a hundredth of itself
	fitBatch     = 500    // traces whose defended copies are in memory at once
	fitTolerance = 0.005  // of the overhead
	fitTrials    = 24
	fitStride    = 4 // the factor by which the search moves until it has passed the overhead
)

// Fit readies a defence whose spec asked for an overhead in place of a knob, such as front:overhead=0.3. It turns the
// knob until the training traces, under draw, cost that much bandwidth. It returns the result, and the spec that opens
// it with no fitting, such as front:n=680. If no setting reaches the overhead, the error gives the nearest.
//
// Any other defence comes back as it is, with an empty spec.
func Fit(ctx context.Context, d Defense, training dataset.Set, draw Draw) (fitted Defense, spec string, err error) {
	u, ok := d.(unfitted)
	if !ok {
		return d, "", nil
	}
	if len(training) > fitTraces {
		training = slices.Clone(training)
		seed.New(draw.Seed, "fit", draw.Copy).Shuffle(len(training), func(i, j int) { training[i], training[j] = training[j], training[i] })
		training = training[:fitTraces]
	}
	draw.Progress = nil
	value, err := u.search(func(value float64) (float64, error) {
		d, err := u.open(u.spec(value))
		if err != nil {
			return 0, err
		}
		return overheadOn(ctx, d, training, draw)
	})
	if err != nil {
		return nil, "", fmt.Errorf("fitting %s to overhead %v: %w", u.Name(), u.overhead, err)
	}
	fitted, err = u.open(u.spec(value))
	return fitted, u.spec(value), err
}

func (u unfitted) spec(value float64) string {
	return u.prefix + strconv.FormatFloat(value, 'f', -1, 64)
}

// overheadOn returns d's bandwidth overhead, or +Inf if it is too large to simulate.
func overheadOn(ctx context.Context, d Defense, traces dataset.Set, draw Draw) (float64, error) {
	var added, real int
	for batch := range slices.Chunk(traces, fitBatch) {
		defended, err := d.Defend(ctx, batch, draw)
		if errors.Is(err, errTooMuchPadding) {
			return math.Inf(1), nil
		} else if err != nil {
			return 0, err
		}
		for _, t := range defended {
			added += t.Len()
		}
		for _, t := range batch {
			added, real = added-t.Len(), real+RealCells(t)
		}
	}
	if real == 0 {
		return 0, errors.New("the training traces have no real cells")
	}
	return float64(added) / float64(real), nil
}

type trial struct{ value, overhead float64 }

// search returns the knob's value whose overhead is nearest to the one asked for.
func (u unfitted) search(overheadAt func(value float64) (float64, error)) (float64, error) {
	var below, above, best *trial
	miss := func(t *trial) float64 { return math.Abs(t.overhead - u.overhead) }
	value := u.knob.start
	for range fitTrials {
		overhead, err := overheadAt(value)
		if err != nil {
			return 0, err
		}
		last := &trial{value, overhead}
		if miss(last) <= fitTolerance*u.overhead {
			return value, nil
		}
		if best == nil || miss(last) <= miss(best) {
			best = last
		}
		if overhead < u.overhead {
			below = last
		} else {
			above = last
		}
		switch {
		case above == nil:
			value *= fitStride
		case below == nil:
			value /= fitStride
		default:
			// Overhead is close to linear in most knobs. Keeping off the ends guarantees progress where it is not.
			share := min(max(miss(below)/(above.overhead-below.overhead), 0.05), 0.95)
			value = below.value + share*(above.value-below.value)
		}
		if value = u.knob.round(value); below != nil && value == below.value || above != nil && value == above.value {
			break
		}
	}
	// Between two settings, the nearer will do unless the step from one to the other is gross.
	if below == nil || above == nil || miss(best) > 0.1*u.overhead {
		return 0, fmt.Errorf("no setting costs that on these traces; the nearest is %.3g, with %s", best.overhead, u.spec(best.value))
	}
	return best.value, nil
}
