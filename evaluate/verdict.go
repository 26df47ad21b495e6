package evaluate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/numeric"
)

// Grade sums up how the best retrained attack fares against a defence, next to the control and to chance.
type Grade string

// The grades. Each comparison is of whole confidence intervals.
const (
	// Undefended is the control's grade.
	Undefended Grade = "undefended"
	// Inconclusive means that the attack failed, or that the traces are too few or too alike to tell.
	Inconclusive Grade = "inconclusive"
	// Leaks means that the attacker does better than with no defence.
	Leaks Grade = "leaks"
	// NoEffect means that the attacker does as well as with no defence.
	NoEffect Grade = "no-effect"
	// Weak means that the attacker keeps at least half of the lead over chance, and Partial that it keeps less.
	Weak    Grade = "weak"
	Partial Grade = "partial"
	// AtChance means that no attack that was run beats guessing.
	AtChance Grade = "at-chance"
)

// Percent writes a share as the verdicts do.
func Percent(share float64) string { return fmt.Sprintf("%.1f\u00a0%%", 100*share) }

// judge marks the attacks that failed, and grades the entry. r has its chance and its control.
func (r *Results) judge(f *finding, isControl bool) {
	for i := range f.Attacks {
		f.Attacks[i].Trouble = r.diagnose(f.Attacks[i], f.simple[i], f.Accuracy)
	}
	if f.Grade = Undefended; !isControl {
		f.Grade = grade(f.Score, r.Control.Score, r.Chance, f.Best().Trouble != "")
	}
	if f.Grade == AtChance && alarmsBeatGuessing(f.Sites, r.Settings.Repeats) {
		f.Grade = Partial
	}
	f.Verdict = r.sentence(f.Entry)
}

// alarmsBeatGuessing looks past an open world's accuracy, in which false alarms can cancel out the sites that are named.
func alarmsBeatGuessing(sites []attacks.SiteResult, repeats int) bool {
	var traces, commonest, alarms, right int
	open := false
	for _, s := range sites {
		if traces += s.Traces; s.Site == dataset.Unmonitored {
			open = true
		} else {
			commonest, alarms, right = max(commonest, s.Traces), alarms+s.Guessed, right+s.Correct
		}
	}
	low, _ := wilson(numeric.Ratio(right, alarms), float64(alarms)/float64(repeats))
	return open && low > float64(commonest)/float64(traces)
}

// diagnose tells an attack that failed from one that met a strong defence: against that, every other way fails too.
func (r *Results) diagnose(a AttackResult, simple Score, best float64) string {
	// Drift lowers the test score by itself, so the validation traces are held against their own set.
	own := *cmp.Or(a.WithinEarlier, &a.Retrained)
	atChance := a.Retrained.Low <= r.Chance
	onControl := r.Control.Attacks[slices.IndexFunc(r.Control.Attacks, func(c AttackResult) bool { return c.Name == a.Name })]
	switch {
	// A test set of the user's own may be harder than the validation traces, so only a gross gap counts.
	case simple.Low > own.High && own.Accuracy-r.Chance < (simple.Accuracy-r.Chance)/2:
		return fmt.Sprintf("it scores %s where a few trees over totals score %s", Percent(own.Accuracy), Percent(simple.Accuracy))
	case a.Fixed != nil && a.Fixed.Low > a.Retrained.High:
		return fmt.Sprintf("it scores %s where it scored %s without retraining", Percent(a.Retrained.Accuracy), Percent(a.Fixed.Accuracy))
	case atChance && onControl.Retrained.Low <= r.Chance:
		return "it does no better than guessing, even with no defence"
	case atChance && best-r.Chance > 2*(a.Retrained.High-r.Chance):
		return fmt.Sprintf("it does no better than guessing where another attack scores %s", Percent(best))
	}
	return ""
}

func grade(defended, control Score, chance float64, failed bool) Grade {
	atChance, asControl := defended.Low <= chance, defended.High >= control.Low
	switch {
	case defended.Low > control.High && !atChance:
		return Leaks
	case failed, control.Low <= chance, atChance && asControl:
		return Inconclusive
	case asControl:
		return NoEffect
	case atChance:
		return AtChance
	case defended.Accuracy-chance >= (control.Accuracy-chance)/2:
		return Weak
	}
	return Partial
}

// achieves says what an entry's accuracy means under the protocol.
func (r *Results) achieves(e Entry) string {
	switch {
	case r.Settings.Protocol == OnePage:
		return fmt.Sprintf("tells one page from the others in %s of loads", Percent(e.Accuracy))
	case e.OpenWorld != nil:
		return fmt.Sprintf("labels %s of loads correctly (it names %s of monitored visits, and flags %s of the others)",
			Percent(e.Accuracy), Percent(e.OpenWorld[0].TPR), Percent(e.OpenWorld[0].FPR))
	}
	return fmt.Sprintf("names the site of %s of loads", Percent(e.Accuracy))
}

func (r *Results) sentence(e Entry) string {
	achieves, control := r.achieves(e), Percent(r.Control.Accuracy)
	switch e.Grade {
	case Undefended:
		return fmt.Sprintf("With no defence, an attacker %s. Guessing gets %s.", achieves, Percent(r.Chance))
	case Leaks:
		return fmt.Sprintf("It makes things worse: a retrained attacker %s, up from %s with no defence.", achieves, control)
	case NoEffect:
		return fmt.Sprintf("It gives no measurable protection: a retrained attacker still %s.", achieves)
	case Weak:
		return fmt.Sprintf("It protects little: a retrained attacker still %s, down from %s.", achieves, control)
	case Partial:
		return fmt.Sprintf("It protects in part: a retrained attacker %s, down from %s.", achieves, control)
	case AtChance:
		return fmt.Sprintf("No attack that was run beats guessing: the best, retrained, %s. That is no proof against other attacks.", achieves)
	}
	why := "there are too few test traces to tell it from guessing or from the control"
	if r.Control.Low <= r.Chance {
		why = "the attacker does no better than guessing even with no defence"
	} else if trouble := e.Best().Trouble; trouble != "" {
		why = "the best retrained attack failed (" + trouble + ")"
	}
	return fmt.Sprintf("Its %s says nothing about it, because %s.", Percent(e.Accuracy), why)
}

// verdict sums up the given defences.
func (r *Results) verdict() string {
	graded := func(grades ...Grade) []Entry {
		return slices.DeleteFunc(slices.Clone(r.Defenses), func(e Entry) bool { return !slices.Contains(grades, e.Grade) })
	}
	sentences := []string{r.Control.Verdict}
	if r.Control.Low <= r.Chance {
		sentences = append(sentences, "The attacker does not clearly beat guessing, so this run cannot show that a defence protects.")
	}
	if helping := graded(Weak, Partial, AtChance); len(helping) > 0 {
		best := slices.MinFunc(helping, func(a, b Entry) int { return cmp.Compare(a.Accuracy, b.Accuracy) })
		cost := Percent(best.BandwidthOverhead) + " more traffic"
		if delay := best.MeanDelaySeconds; delay != nil && *delay >= 0.005 {
			cost += fmt.Sprintf(" and a mean delay of %.2f\u00a0s", *delay)
		}
		sentences = append(sentences, fmt.Sprintf("The strongest defence here, %s, holds a retrained attacker to %s, for %s.", best.Name, Percent(best.Accuracy), cost))
	}
	for _, kind := range []struct {
		grade  Grade
		format string
	}{{Leaks, "It is safer to use no defence than to use %s."}, {NoEffect, "There is no measurable protection from %s."}, {Inconclusive, "This run cannot judge %s."}} {
		var names []string
		for _, e := range graded(kind.grade) {
			names = append(names, e.Name)
		}
		if names != nil {
			sentences = append(sentences, fmt.Sprintf(kind.format, strings.Join(names, " or ")))
		}
	}
	return strings.Join(sentences, " ")
}
