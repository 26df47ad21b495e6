// Package leak measures what a trained attacker's outputs give away.
package leak

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// Outputs describe traces that the attacker has not trained on. Rows, Logits or both have an entry for each label.
type Outputs struct {
	Rows, Logits [][]float32
	Labels       []string
	// Half divides the entries into the estimate's two sets.
	Half int
	// AttackError, if set, is an error that the attacker has reached.
	AttackError *float64
}

// Measure returns the least security that the rows, the logits or the attack's error show.
func Measure(ctx context.Context, o Outputs, options estimator.Options) (estimator.Result, error) {
	var results []estimator.Result
	for _, rows := range [][][]float32{o.Rows, rootProbabilities(o.Logits)} {
		if rows == nil {
			continue
		}
		result, err := estimator.Estimate(ctx,
			estimator.Features{Name: "the first half", Rows: rows[:o.Half], Labels: o.Labels[:o.Half]},
			estimator.Features{Name: "the second half", Rows: rows[o.Half:], Labels: o.Labels[o.Half:]}, options)
		if err != nil {
			return estimator.Result{}, err
		}
		results = append(results, result)
	}
	result := Strongest(results)
	if o.AttackError != nil {
		concede(&result, *o.AttackError)
	}
	return result, nil
}

// rootProbabilities puts two traces as far apart as their probabilities are, by Hellinger's distance.
func rootProbabilities(logits [][]float32) (rows [][]float32) {
	for _, row := range logits {
		roots := make([]float32, len(row))
		for i, logProbability := range supervised.LogSoftmax(row) {
			roots[i] = float32(math.Exp(logProbability / 2))
		}
		rows = append(rows, roots)
	}
	return rows
}

// concede grants what an attack's error proves: that the Bayes error is no higher and, by Fano's inequality, a least
// leak. With few traces the estimates can fall short of that.
func concede(r *estimator.Result, reached float64) {
	if r.OpenWorld != nil && r.BER > reached {
		r.OpenWorld.BER *= reached / r.BER // that bound is in proportion to this one
	}
	proved := estimator.Figures{BER: reached, NNError: 1}
	// Past the error of guessing, Fano's formula would rise again.
	if sites := float64(len(r.Sites)); reached < (sites-1)/sites {
		proved.MIBits = estimator.CheckBounds(proved, r.Sites).FanoBits
	}
	join(&r.Figures, proved)
	for i := range r.Points {
		join(&r.Points[i].Figures, proved)
	}
}

func join(f *estimator.Figures, other estimator.Figures) {
	f.BER, f.NNError, f.MIBits = min(f.BER, other.BER), min(f.NNError, other.NNError), max(f.MIBits, other.MIBits)
}

// Strongest joins results on the same traces into the least secure that any of them shows.
func Strongest(results []estimator.Result) estimator.Result {
	joined := Clone(slices.MinFunc(results, func(a, b estimator.Result) int { return cmp.Compare(a.BER, b.BER) }))
	for _, r := range results {
		join(&joined.Figures, r.Figures)
		for i, point := range r.Points {
			join(&joined.Points[i].Figures, point.Figures)
		}
		for i, site := range r.Sites {
			s := &joined.Sites[i]
			s.NNError, s.MIBits = min(s.NNError, site.NNError), max(s.MIBits, site.MIBits)
		}
		if o := joined.OpenWorld; o != nil { // its rates stay those of one attacker
			o.BER, o.MIBits = min(o.BER, r.OpenWorld.BER), max(o.MIBits, r.OpenWorld.MIBits)
		}
	}
	return joined
}

// Clone returns a result that shares no memory with r.
func Clone(r estimator.Result) estimator.Result {
	r.Sites, r.Points = slices.Clone(r.Sites), slices.Clone(r.Points)
	if r.OpenWorld != nil {
		r.OpenWorld = new(*r.OpenWorld)
	}
	return r
}
