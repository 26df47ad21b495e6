package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/frugal-wf/frugal/estimator"
)

// listedRows is how many sites the text shows. JSON has them all.
const listedRows = 10

func bits(leak float64) string { return fmt.Sprintf("%.3f bits", leak) }

func leakOf(leak, entropy float64) string { return fmt.Sprintf("%.3f of %s", leak, bits(entropy)) }

// explainEstimate warns of figures that may flatter, and returns the text that follows them.
func (a *app) explainEstimate(r estimator.Result, curveHeading string) table {
	settled, consistent := "yes", "agrees"
	if !r.Settled {
		settled = "no: more traces may show less security"
		a.log.Warn("the estimate has not settled, so it may overstate security; it needs more traces of each site")
	}
	if !r.Bounds.Consistent {
		consistent = "disagrees"
		a.log.Warn("the Bayes error and the leak contradict each other; believe the one that shows less security")
	}
	text := table{
		{"leak that the error allows", fmt.Sprintf("%.3f to %s (%s)", r.Bounds.FanoBits, bits(r.Bounds.KovalevskijBits), consistent)},
		{"settled", settled},
		{},
		{curveHeading, "references per site", "Bayes error", "leak"},
	}
	for _, p := range r.Points {
		text = append(text, []string{strconv.Itoa(p.Traces), strconv.Itoa(p.References), percent(p.BER), bits(p.MIBits)})
	}

	text = append(text, nil, []string{"worst-protected site", "nearest neighbour's error", "leak"})
	sites := slices.SortedStableFunc(slices.Values(r.Sites), func(a, b estimator.Site) int {
		return cmp.Or(cmp.Compare(a.NNError, b.NNError), cmp.Compare(b.MIBits, a.MIBits))
	})
	for _, site := range sites[:min(len(sites), listedRows)] {
		text = append(text, []string{site.Site, percent(site.NNError), bits(site.MIBits)})
	}

	if o := r.OpenWorld; o != nil {
		text = append(text, nil,
			[]string{"open world, base rate", fmt.Sprintf("%.3g %%", 100*o.BaseRate)},
			[]string{"Bayes error", fmt.Sprintf("%.3g %% (guessing: %.3g %%)", 100*o.BER, 100*o.GuessError)},
			[]string{"leak", fmt.Sprintf("%.3g of %.3g bits", o.MIBits, o.EntropyBits)},
			[]string{"nearest neighbour", fmt.Sprintf("recall %s, false alarms %s, precision %s", percent(o.TPR), percent(o.FPR), percent(o.Precision))},
		)
	}
	return text
}
