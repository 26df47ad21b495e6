package evaluate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/dataset"
)

// Notice is something that a reader must know before trusting the figures.
type Notice struct {
	Kind NoticeKind `json:"kind"`
	// Defense is the entry that it is about, if there is one.
	Defense string `json:"defense,omitempty"`
	Text    string `json:"text"`
}

// NoticeKind tells notices apart, for programs.
type NoticeKind string

// The kinds of notice. docs/evaluate.md says what raises each.
const (
	ControlNearChance NoticeKind = "control-near-chance"
	AttackFailed      NoticeKind = "attack-did-not-learn"
	WeakAttack        NoticeKind = "weak-attack"
	DefenseFailed     NoticeKind = "defense-did-not-learn"
	DuplicateTraces   NoticeKind = "duplicate-traces"
	FailedLoads       NoticeKind = "failed-loads"
	OtherSites        NoticeKind = "other-sites"
	CellsCutOff       NoticeKind = "cells-cut-off"
	FewTraces         NoticeKind = "few-traces"
	ForeignTraces     NoticeKind = "foreign-traces"
	CellsLost         NoticeKind = "cells-lost"
	TrainedElsewhere  NoticeKind = "trained-elsewhere"
	Approximate       NoticeKind = "approximate"
	NoDeepSE          NoticeKind = "no-deepse-wf"
	NotSwept          NoticeKind = "not-swept"
)

func newNotice(kind NoticeKind, defense, format string, args ...any) Notice {
	return Notice{kind, defense, fmt.Sprintf(format, args...)}
}

func (p *Plan) notice(kind NoticeKind, defense, format string, args ...any) {
	p.notices = append(p.notices, newNotice(kind, defense, format, args...))
}

// noticeList gathers the notices whose conditions hold.
type noticeList []Notice

func (l *noticeList) addIf(holds bool, kind NoticeKind, defense, format string, args ...any) {
	if holds {
		*l = append(*l, newNotice(kind, defense, format, args...))
	}
}

func (p *Plan) dataNotices() noticeList {
	var out leftOut
	for _, r := range p.repeats {
		out = leftOut{max(out.failed, r.leftOut.failed), max(out.duplicates, r.leftOut.duplicates), max(out.otherSites, r.leftOut.otherSites)}
	}
	failed := slices.Concat(p.cfg.Data, p.cfg.Test).Summary().FailedLoads
	list := noticeList{}
	list.addIf(failed > 0, FailedLoads, "",
		"Failed loads, of under %d cells: %d in all, and %d left out of the test, where they would flatter every defence.", dataset.MinCells, failed, out.failed)
	list.addIf(out.duplicates > 0, DuplicateTraces, "",
		"The same trace was on both sides of the split. The test leaves out its copies of training traces (%d).", out.duplicates)
	list.addIf(out.otherSites > 0, OtherSites, "", "The test leaves out its traces of sites that the training traces lack (%d).", out.otherSites)
	return list
}

func (f *finding) notices(s *subject) (list noticeList) {
	for i, a := range f.Attacks {
		list.addIf(a.Trouble != "", AttackFailed, f.Name, "The attack %s did not learn: %s.", a.Name, a.Trouble)
		own := cmp.Or(a.WithinEarlier, &a.Retrained).Accuracy
		list.addIf(a.Name == f.BestAttack && a.Trouble == "" && f.simple[i].Low > own, WeakAttack, f.Name,
			"A few trees over totals score %s on the validation traces, and the best attack %s on the test. A better attack may well exist.",
			Percent(f.simple[i].Accuracy), Percent(own))
	}
	r := s.runs[0]
	list.addIf(f.trouble != "", DefenseFailed, f.Name, "%s", f.trouble)
	list.addIf(r.foreign != nil, ForeignTraces, f.Name,
		"The attacker saw one defended copy of each trace and no fresh draws, which can flatter a random defence. Its delays are inferred from the times, and are lower bounds.")
	list.addIf(r.foreign != nil && r.plan.timed && !r.foreign.timed, ForeignTraces, f.Name, "Its traces have no times, so the attacker saw less than against the others.")
	list.addIf(f.shortened > 0, CellsLost, f.Name,
		"Test traces have fewer cells in a direction than their originals (%d). Cutting a trace flatters both cost and protection.", f.shortened)
	list.addIf(r.fromFile && s.point == nil && len(r.plan.cfg.Test) == 0, TrainedElsewhere, f.Name,
		"It was trained outside this run, perhaps on traces that are now in the test. Give a test set that it has not seen, or train it here by its name.")
	list.addIf(f.Traits != nil && f.Traits.Approximate && s.point == nil, Approximate, f.Name, "Its simulation is known to differ from a real connection.")
	return list
}

// cuts says which attacks miss a notable share of the real cells, under the defence that makes them miss most.
func (r *Results) cuts() (cuts []string) {
	const notable = 0.05
	most := map[string]float64{}
	for _, e := range r.Entries() {
		for _, a := range e.Attacks {
			most[a.Name] = max(most[a.Name], a.CutShare)
		}
	}
	for _, a := range r.Control.Attacks {
		if most[a.Name] >= notable {
			cuts = append(cuts, fmt.Sprintf("%s for %s", Percent(most[a.Name]), a.Name))
		}
	}
	return cuts
}

func (r *Results) overallNotices() (list noticeList) {
	cuts := r.cuts()
	list.addIf(cuts != nil, CellsCutOff, "", "Real cells lie past the end of an attack's input, so it may score too low: up to %s.", strings.Join(cuts, "; "))
	list.addIf(r.Control.Low <= r.Chance, ControlNearChance, "",
		"With no defence the best attack scores %s, and guessing %s. Check the labels, and give it more traces or epochs.", Percent(r.Control.Accuracy), Percent(r.Chance))
	list.addIf(r.Control.Leak == nil, FewTraces, "",
		"There is no Bayes error or leak: most sites need %d test and validation traces for those.", leakTraces)
	if leak := r.Control.Leak; leak != nil && r.Settings.Protocol != OnePage {
		list.addIf(leak.Sites < r.Data.Sites, FewTraces, "",
			"The Bayes error and the leak cover the %d sites that have %d test and validation traces.", leak.Sites, leakTraces)
	}
	return list
}
