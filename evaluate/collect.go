package evaluate

import (
	"context"
	"errors"
	"slices"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/jobs"
	"github.com/frugal-wf/frugal/internal/numeric"
)

// results reads the finished jobs.
func (p *Plan) results(ctx context.Context) (*Results, error) {
	r := &Results{FormatVersion: FormatVersion, Notices: append(p.dataNotices(), p.notices...), Defenses: []Entry{}, Variants: []Entry{}}
	r.Settings = p.cfg
	r.Settings.Data, r.Settings.Test = nil, nil
	for i, s := range p.subjects {
		found, err := s.collect(ctx)
		if s.point != nil && errors.Is(err, errUnreachable) {
			r.Notices = append(r.Notices, newNotice(NotSwept, s.name, "It is left out, since %v.", err))
			continue
		} else if err != nil {
			return nil, err
		}
		if i == 0 {
			r.Chance, r.Control = found.chance, found.Entry
		}
		r.judge(&found, i == 0)
		r.Notices = append(r.Notices, found.notices(s)...)
		switch {
		case i == 0:
			r.Control = found.Entry
		case s.point == nil:
			r.Defenses = append(r.Defenses, found.Entry)
		default:
			r.Variants = append(r.Variants, found.Entry)
		}
	}

	first := p.repeats[0]
	sites := first.training.Sites()
	r.Data = Data{Sites: len(sites), OpenWorld: slices.Contains(sites, dataset.Unmonitored), Training: len(first.training.Set),
		Validation: first.validationTraces, Test: len(first.test.Set), SHA256: jobs.Digest(slices.Concat(p.cfg.Data, p.cfg.Test))}
	if r.Data.OpenWorld {
		r.Data.Sites--
	}
	keys := make([]key, len(p.steps))
	for i, s := range p.steps {
		keys[i] = s.key
	}
	r.Run = string(keyOf("run", r.Settings, keys))[:len("run-")+12]
	r.Notices = append(r.Notices, r.overallNotices()...)
	r.Verdict = r.verdict()
	return r, nil
}

// finding is an entry, and what else its jobs have shown.
type finding struct {
	Entry
	chance    float64
	shortened int
	// trouble is that of the defence's own training.
	trouble string
	// simple has, for each of Attacks, the score of a few trees over totals on its validation traces.
	simple []Score
}

func (s *subject) collect(ctx context.Context) (f finding, err error) {
	f.Name, f.Sweep = s.name, s.point
	if err := f.addCosts(ctx, s.runs); err != nil {
		return f, err
	}
	for i, a := range s.runs[0].plan.attackers {
		if s.runs[0].contests[i] != nil {
			if err := f.addAttack(ctx, a.name, s.runs, i); err != nil {
				return f, err
			}
		}
	}
	if deep := s.runs[0].deep; deep != nil {
		leak, err := deep.result(ctx)
		if err != nil {
			return f, err
		}
		f.Leak = f.join(leak)
	}
	f.concede()
	return f, nil
}

// concede lowers the Bayes error to what the attacks have reached. DeepSE-WF knows nothing of them, and a retraining
// can fail where the fixed attacker does well.
func (f *finding) concede() {
	if f.Leak == nil {
		return
	}
	f.BER = min(f.BER, 1-f.Accuracy)
	for _, a := range f.Attacks {
		if a.Fixed != nil {
			f.BER = min(f.BER, 1-a.Fixed.Accuracy)
		}
	}
}

func (f *finding) addCosts(ctx context.Context, runs []*run) error {
	var bandwidth, time, delay mean
	for _, r := range slices.Backward(runs) { // the first repeat's details stay
		_, prepared, err := r.open(ctx)
		if err != nil {
			return err
		}
		m, err := r.measured.result(ctx)
		if err != nil {
			return err
		}
		if bandwidth.add(m.BandwidthOverhead); m.TimeOverhead != nil {
			time.add(*m.TimeOverhead)
			delay.add(*m.MeanDelaySeconds)
		}
		f.Fitted, f.Traits, f.Dummies, f.Example, f.shortened = prepared.Fitted, m.Traits, m.Dummies, m.Example, m.Shortened
		if prepared.Trouble != "" {
			f.trouble = prepared.Trouble
		}
	}
	if f.BandwidthOverhead = bandwidth.value(); time.count == len(runs) {
		f.TimeOverhead, f.MeanDelaySeconds = new(time.value()), new(delay.value())
	}
	if f.Told = "unknown"; f.Traits != nil {
		f.Told = f.Traits.Told()
	}
	return nil
}

func (f *finding) addAttack(ctx context.Context, name string, runs []*run, attacker int) error {
	var errs []error
	read := func(jobsOf func(*contest) []*job[score]) (t tally) {
		for _, r := range runs {
			errs = append(errs, t.add(ctx, jobsOf(r.contests[attacker]), r.repeat.trials))
		}
		return t
	}
	optional := func(jobsOf func(*contest) []*job[score]) *Score {
		if first := jobsOf(runs[0].contests[attacker]); len(first) == 0 || first[0] == nil {
			return nil
		}
		t := read(jobsOf)
		return new(t.score())
	}
	t := read(func(c *contest) []*job[score] { return c.retrained })
	result := AttackResult{
		Name: name, Retrained: t.score(), CutShare: t.cut.value(),
		Fixed:         optional(func(c *contest) []*job[score] { return c.fixed }),
		WithinEarlier: optional(func(c *contest) []*job[score] { return []*job[score]{c.before} }),
		WithinLater:   optional(func(c *contest) []*job[score] { return []*job[score]{c.after} }),
	}
	f.Attacks, f.simple = append(f.Attacks, result), append(f.simple, scoreOf([]float64{t.simple.value()}, float64(t.simpleTraces/len(runs))))
	if f.Leak = f.join(t.leak()); len(f.Attacks) == 1 || result.Retrained.Accuracy > f.Accuracy {
		f.Score, f.BestAttack, f.Sites, f.OpenWorld, f.chance = result.Retrained, name, t.siteResults(), t.openWorld(), t.chance.value()
	}
	return errors.Join(errs...)
}

type mean struct {
	sum   float64
	count int
}

func (m *mean) add(value float64) { m.sum, m.count = m.sum+value, m.count+1 }
func (m mean) value() float64     { return numeric.Ratio(m.sum, float64(m.count)) }

// tally gathers one attacker's scores: summed over a repeat's trials, and averaged over the repeats.
type tally struct {
	accuracies                  []float64
	traces, chance, cut, simple mean
	simpleTraces                int
	sites                       map[string]attacks.SiteResult
	curves                      []attacks.OpenWorld
	leaks                       []Leak
}

// add takes one repeat's jobs, and the trials that they belong to.
func (t *tally) add(ctx context.Context, tests []*job[score], trials []trial) error {
	if t.sites == nil {
		t.sites = map[string]attacks.SiteResult{}
	}
	var correct, commonest, traces int
	for i, j := range tests {
		s, err := j.result(ctx)
		if err != nil {
			return err
		}
		correct, commonest, traces, t.simpleTraces = correct+s.Correct, commonest+s.Commonest, traces+s.Traces, t.simpleTraces+s.SimpleTraces
		t.cut.add(s.CutShare)
		t.simple.add(s.SimpleAccuracy)
		for _, site := range s.Sites {
			if page := trials[i].page; page != nil {
				site.Site = *page
			}
			sum := t.sites[site.Site]
			t.sites[site.Site] = attacks.SiteResult{Site: site.Site, Traces: sum.Traces + site.Traces, Correct: sum.Correct + site.Correct, Guessed: sum.Guessed + site.Guessed}
		}
		if s.OpenWorld != nil {
			t.curves = append(t.curves, s.OpenWorld)
		}
		if s.Leak != nil {
			t.leaks = append(t.leaks, *s.Leak)
		}
	}
	t.accuracies = append(t.accuracies, numeric.Ratio(correct, traces))
	t.chance.add(numeric.Ratio(commonest, traces))
	t.traces.add(float64(traces))
	return nil
}

func (t *tally) score() Score { return scoreOf(t.accuracies, t.traces.value()) }

func (t *tally) siteResults() (results []attacks.SiteResult) {
	var named dataset.Set
	for site, result := range t.sites {
		if result.Traces > 0 {
			named = append(named, dataset.Trace{Site: site})
		}
	}
	for _, site := range named.Sites() {
		results = append(results, t.sites[site])
	}
	return results
}

// openWorld averages the curves at each threshold. Precision counts only those that raise an alarm there.
func (t *tally) openWorld() (curve attacks.OpenWorld) {
	if t.curves == nil {
		return nil
	}
	for i, first := range t.curves[0] {
		var tpr, wpr, fpr, precision mean
		for _, c := range t.curves {
			tpr.add(c[i].TPR)
			wpr.add(c[i].WPR)
			if fpr.add(c[i].FPR); c[i].TPR+c[i].WPR+c[i].FPR > 0 {
				precision.add(c[i].Precision)
			}
		}
		curve = append(curve, attacks.OperatingPoint{Threshold: first.Threshold, TPR: tpr.value(), WPR: wpr.value(), FPR: fpr.value(), Precision: precision.value()})
	}
	return curve
}

func (t *tally) leak() *Leak {
	if t.leaks == nil {
		return nil
	}
	var ber, bits, entropy mean
	for _, l := range t.leaks {
		ber.add(l.BER)
		bits.add(l.MIBits)
		entropy.add(l.EntropyBits)
	}
	return &Leak{ber.value(), bits.value(), entropy.value(), t.leaks[0].Method, t.leaks[0].Sites}
}
