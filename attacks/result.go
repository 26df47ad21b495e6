package attacks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/numeric"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// topRanks is the length of Result.TopK.
const topRanks = 10

// Result is a model's score on a set of traces.
type Result struct {
	// Accuracy is Correct over Traces. In an open world, unmonitored traces count as one more site.
	Accuracy float64 `json:"accuracy"`
	Correct  int     `json:"correct"`
	Traces   int     `json:"traces"`
	// FailedLoads counts those of Traces with under dataset.MinCells real cells, which AccuracyWithoutFailed leaves out.
	FailedLoads           int     `json:"failed_loads"`
	AccuracyWithoutFailed float64 `json:"accuracy_without_failed"`
	// OtherSites counts the traces of sites that the model was not trained on. They are not among Traces: the model
	// cannot get them right, and counting them as misses would flatter a defence.
	OtherSites int `json:"other_sites"`
	// TopK[k−1] is the share of Traces whose site is among the model's first k guesses, for k up to 10.
	TopK []float64 `json:"top_k"`
	// Sites has an entry for each of the model's sites that occurs in the traces or among the guesses.
	Sites []SiteResult `json:"sites"`
	// Confusion lists the mistakes, the commonest first. With each site's Correct, it is the confusion matrix.
	Confusion []Mistake `json:"confusion"`
	// OpenWorld is set if the model knows dataset.Unmonitored, and there are traces of both kinds.
	OpenWorld OpenWorld `json:"open_world,omitempty"`
	// Logits has a row for every trace given, in order.
	Logits [][]float32 `json:"-"`
}

// SiteResult counts one site's traces, how many of them were named correctly, and how many of any site were given its name.
type SiteResult struct {
	Site    string `json:"site"`
	Traces  int    `json:"traces"`
	Correct int    `json:"correct"`
	Guessed int    `json:"guessed"`
}

// Mistake counts the traces of one site that were taken for another.
type Mistake struct {
	Site   string `json:"site"`
	Guess  string `json:"guess"`
	Traces int    `json:"traces"`
}

// Test classifies traces and compares the answers with their sites.
func (m *Model) Test(ctx context.Context, traces dataset.Set) (Result, error) {
	logits, err := m.Logits(ctx, traces)
	if err != nil {
		return Result{}, err
	}
	return score(m.labels, traces, logits)
}

func score(labels supervised.Labels, traces dataset.Set, logits [][]float32) (Result, error) {
	result := Result{Logits: logits, TopK: make([]float64, min(topRanks, len(labels.Sites))), Sites: make([]SiteResult, len(labels.Sites))}
	var answers []answer
	mistakes, correctFailed := map[[2]int]int{}, 0
	for i, trace := range traces {
		class, known := labels.Class(trace.Site)
		if !known {
			result.OtherSites++
			continue
		}
		a := newAnswer(logits[i], class)
		answers = append(answers, a)
		hit := 0
		if a.guess == class {
			hit = 1
		} else {
			mistakes[[2]int{class, a.guess}]++
		}
		result.Correct += hit
		result.Sites[class].Traces++
		result.Sites[class].Correct += hit
		result.Sites[a.guess].Guessed++
		for k := a.rank; k < len(result.TopK); k++ {
			result.TopK[k]++
		}
		if defenses.RealCells(trace) < dataset.MinCells { // padding must not move a trace in or out of this count
			result.FailedLoads, correctFailed = result.FailedLoads+1, correctFailed+hit
		}
	}
	if result.Traces = len(answers); result.Traces == 0 {
		return Result{}, fmt.Errorf("none of the %d traces is of a site that the model knows, such as %q", len(traces), labels.Sites[0])
	}
	result.Accuracy = numeric.Ratio(result.Correct, result.Traces)
	result.AccuracyWithoutFailed = numeric.Ratio(result.Correct-correctFailed, result.Traces-result.FailedLoads)
	for k := range result.TopK {
		result.TopK[k] /= float64(result.Traces)
	}
	for class, site := range labels.Sites {
		result.Sites[class].Site = site
	}
	result.Sites = slices.DeleteFunc(result.Sites, func(s SiteResult) bool { return s.Traces+s.Guessed == 0 })
	result.Confusion = listMistakes(labels.Sites, mistakes)
	if unmonitored, open := labels.Class(dataset.Unmonitored); open {
		result.OpenWorld = newOpenWorld(answers, unmonitored)
	}
	return result, nil
}

// answer is what a model made of one trace.
type answer struct {
	class, guess int
	// rank counts the sites that it would guess before the true one.
	rank int
	// logProbability is the guess's.
	logProbability float64
}

func newAnswer(logits []float32, class int) answer {
	a := answer{class: class, guess: supervised.Guess(logits)}
	a.logProbability = supervised.LogSoftmax(logits)[a.guess]
	for other, logit := range logits {
		if logit > logits[class] || logit == logits[class] && other < class {
			a.rank++
		}
	}
	return a
}

// listMistakes takes counts by true class and guess.
func listMistakes(sites []string, counts map[[2]int]int) []Mistake {
	mistakes := make([]Mistake, 0, len(counts))
	for _, pair := range slices.SortedFunc(maps.Keys(counts), func(a, b [2]int) int {
		return cmp.Or(counts[b]-counts[a], slices.Compare(a[:], b[:]))
	}) {
		mistakes = append(mistakes, Mistake{sites[pair[0]], sites[pair[1]], counts[pair]})
	}
	return mistakes
}
