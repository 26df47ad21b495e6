package deep

import (
	"cmp"

	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/internal/leak"
)

// Result is what [Estimate] finds.
type Result struct {
	// Result has the means over the folds of each fold's lowest error and highest leak, for the whole and for each site.
	// Its Curve is that of CurveEmbedding, the one with the lowest error, in the first fold.
	estimator.Result
	Spread
	CurveEmbedding string `json:"curve_embedding"`
	// AttackError is the lowest among the embeddings' attacks, if there are any. BER is never above it.
	AttackError *float64            `json:"attack_error"`
	Folds       []estimator.Figures `json:"folds"`
	Embeddings  []EmbeddingResult   `json:"embeddings"`
	Defense     Defense             `json:"defense"`
	LeftOut     LeftOut             `json:"left_out"`
}

// Spread has standard deviations over the folds, in the population form.
type Spread struct {
	BERSpread    float64 `json:"ber_std"`
	MIBitsSpread float64 `json:"mi_bits_std"`
}

// EmbeddingResult has one embedding's means over the folds.
type EmbeddingResult struct {
	Name string `json:"name"`
	estimator.Figures
	Spread
	// AttackError is that of its logits, if it has any. The attacker was retrained against the defence.
	AttackError *float64 `json:"attack_error"`
	// Trouble is that of the first fold whose training cannot be trusted.
	Trouble string `json:"trouble,omitempty"`
	// Seconds is the time that all its folds took, in this run or in those that it resumed.
	Seconds float64 `json:"seconds"`
}

// summarize takes the trials by embedding and fold.
func summarize(embeddings []Embedding, trials [][]trial) (result Result) {
	byFold := make([][]estimator.Result, len(trials[0]))
	for i, embedding := range embeddings {
		e := EmbeddingResult{Name: embedding.Name()}
		var own []estimator.Result
		var attackErrors []float64
		for fold, t := range trials[i] {
			own, byFold[fold] = append(own, t.Result), append(byFold[fold], t.Result)
			e.Trouble, e.Seconds = cmp.Or(e.Trouble, t.Trouble), e.Seconds+t.Seconds
			if t.AttackError != nil {
				attackErrors = append(attackErrors, *t.AttackError)
			}
		}
		e.Figures, e.Spread = average(own).Figures, spread(own)
		if len(attackErrors) == len(own) {
			if e.AttackError = new(stat.Mean(attackErrors, nil)); result.AttackError == nil || *e.AttackError < *result.AttackError {
				result.AttackError = e.AttackError
			}
		}
		result.Embeddings = append(result.Embeddings, e)
	}
	folds := make([]estimator.Result, len(byFold))
	for fold, results := range byFold {
		folds[fold] = leak.Strongest(results)
		result.Folds = append(result.Folds, folds[fold].Figures)
	}
	result.Result, result.Spread = average(folds), spread(folds)
	result.Bounds = estimator.CheckBounds(result.Figures, result.Sites)
	return result
}

func spread(folds []estimator.Result) Spread {
	var bers, bits []float64
	for _, fold := range folds {
		bers, bits = append(bers, fold.BER), append(bits, fold.MIBits)
	}
	if len(folds) < 2 {
		return Spread{}
	}
	return Spread{stat.PopStdDev(bers, nil), stat.PopStdDev(bits, nil)}
}

// average joins folds. The sites' traces are summed.
func average(folds []estimator.Result) estimator.Result {
	joined := leak.Clone(folds[0])
	columns := make([][]float64, len(averaged(&joined)))
	for i, fold := range folds {
		for j, value := range averaged(&fold) {
			columns[j] = append(columns[j], *value)
		}
		for c, site := range fold.Sites {
			if i > 0 {
				joined.Sites[c].Traces += site.Traces
			}
		}
	}
	for j, value := range averaged(&joined) {
		*value = stat.Mean(columns[j], nil)
	}
	if joined.OpenWorld != nil {
		joined.OpenWorld.SetPrecision()
	}
	return joined
}

// averaged lists the fields of a result that are means over the folds.
func averaged(r *estimator.Result) []*float64 {
	fields := []*float64{&r.BER, &r.MIBits, &r.NNError}
	for i := range r.Sites {
		fields = append(fields, &r.Sites[i].NNError, &r.Sites[i].MIBits)
	}
	if o := r.OpenWorld; o != nil {
		fields = append(fields, &o.BER, &o.GuessError, &o.MIBits, &o.EntropyBits, &o.TPR, &o.WrongSiteRate, &o.FPR)
	}
	return fields
}
