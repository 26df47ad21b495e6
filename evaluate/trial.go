package evaluate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/jobs"
	"github.com/frugal-wf/frugal/internal/seed"
	"github.com/frugal-wf/frugal/internal/supervised"
)

const (
	testShare = 0.2
	// validationOfRest is a tenth of the whole, once the test traces are gone.
	validationOfRest = 0.125
	validationOfAll  = 0.1
)

// part is some of the traces, with their digest.
type part struct {
	dataset.Set
	digest string
}

func newPart(traces dataset.Set) part { return part{traces, jobs.Digest(traces)} }

// repeat is one seed's division of the traces.
type repeat struct {
	seed uint64
	// training is all that a defence may learn from, and test is what its costs are measured on.
	training, test part
	// validation is the share of an attacker's traces that it holds out.
	validation       float64
	validationTraces int
	// trials make the headline together. Under Drift, before and after stay within one set each.
	trials        []trial
	before, after *trial
	leftOut       leftOut
}

// trial is one task for an attacker.
type trial struct {
	// title tells it from the repeat's other trials.
	title string
	// learn holds the training and the validation traces.
	learn, test part
	// page, if set, is the one monitored site. The traces keep their own sites, which a defence may be told.
	page *string
}

// leftOut counts the test traces that take no part.
type leftOut struct{ failed, duplicates, otherSites int }

func newRepeat(cfg *Config, seed uint64) (*repeat, error) {
	r := &repeat{seed: seed, validation: validationOfAll}
	learn, test := cfg.Data, cfg.Test
	if len(test) == 0 || cfg.Protocol == Drift {
		learn, test = splitOff(cfg.Data, seed)
		r.validation = validationOfRest
	}
	training, validation, err := supervised.Split(learn, r.validation, seed)
	if err != nil {
		return nil, err
	}
	headline, err := r.newTrial(learn, test)
	if err != nil {
		return nil, err
	}
	if cfg.Protocol == Drift {
		if headline, err = r.drift(headline, cfg); err != nil {
			return nil, err
		}
	}
	r.training, r.validationTraces, r.test, r.trials = newPart(training), len(validation), headline.test, []trial{headline}
	if cfg.Protocol == OnePage {
		r.trials, err = onePage(headline, cfg.Pages, seed)
	}
	return r, err
}

func splitOff(traces dataset.Set, seed uint64) (learn, test dataset.Set) {
	parts, _ := traces.Split(seed, 1-testShare, testShare) // fails only for other shares
	return parts[0], parts[1]
}

// drift sets up the trials within each set, and returns the one across them. Both tests of the later set use the same traces.
func (r *repeat) drift(before trial, cfg *Config) (trial, error) {
	known := before.learn.BySite()
	later := slices.DeleteFunc(slices.Clone(cfg.Test), func(t dataset.Trace) bool { return known[t.Site] == nil })
	learn, test := splitOff(later, r.seed)
	across, err := r.newTrial(before.learn.Set, test)
	if err != nil {
		return trial{}, err
	}
	r.leftOut.otherSites = len(cfg.Test) - len(later)
	test, _ = usable(learn, across.test.Set)
	if len(test) == 0 {
		return trial{}, errors.New("every test trace of the later set is also among its training traces")
	}
	before.title = "earlier set"
	r.before, r.after = &before, &trial{title: "later set", learn: newPart(learn), test: newPart(test)}
	return across, nil
}

func (r *repeat) newTrial(learn, test dataset.Set) (trial, error) {
	given := len(test)
	if test, r.leftOut = usable(learn, test); given == 0 {
		return trial{}, errors.New("no traces are left for testing: there are too few of each site, or none of the test set's sites is in the data")
	} else if len(test) == 0 {
		return trial{}, fmt.Errorf("none of the %d test traces can be used: %d are also among the training traces, %d are of sites that those lack, and %d are failed loads",
			given, r.leftOut.duplicates, r.leftOut.otherSites, r.leftOut.failed)
	}
	return trial{learn: newPart(learn), test: newPart(test)}, nil
}

// usable drops the test traces that would bend a score. No attacker can name a site that it never saw or a load that
// failed, which flatters a defence, and a copy of a training trace flatters the attacker.
func usable(learn, test dataset.Set) (kept dataset.Set, out leftOut) {
	cells := func(t dataset.Trace) string {
		return jobs.Digest(dataset.Set{{Directions: t.Directions, Times: t.Times}})
	}
	sitesWith := map[string]map[string]bool{}
	for _, t := range learn {
		digest := cells(t)
		if sitesWith[digest] == nil {
			sitesWith[digest] = map[string]bool{}
		}
		sitesWith[digest][t.Site] = true
	}
	known := learn.BySite()
	// If most loads are that short, the pages are small and nothing has failed.
	dropFailed := test.Summary().FailedLoads <= len(test)/2
	for _, t := range test {
		switch sites := sitesWith[cells(t)]; {
		case known[t.Site] == nil:
			out.otherSites++
		case t.Failed() && dropFailed:
			out.failed++
		case !t.Failed() && len(sites) == 1 && sites[t.Site]: // cells that several sites share are no copy: they are regular traffic
			out.duplicates++
		default:
			kept = append(kept, t)
		}
	}
	return kept, out
}

// onePage returns a trial for each of so many monitored pages, or for all if count is zero.
func onePage(whole trial, count int, runSeed uint64) (trials []trial, err error) {
	pages := slices.DeleteFunc(whole.test.Sites(), func(site string) bool { return site == dataset.Unmonitored })
	if count > len(pages) || len(pages) == 0 || len(whole.test.Sites()) < 2 {
		return nil, fmt.Errorf("one-page needs test traces of %d monitored pages and of another, and they are of %d", max(count, 1), len(pages))
	}
	for _, i := range slices.Sorted(slices.Values(seed.New(runSeed, "pages", 0).Perm(len(pages))[:cmp.Or(count, len(pages))])) {
		page := pages[i]
		balanced := func(traces dataset.Set) part {
			var own, others dataset.Set
			for _, i := range seed.New(runSeed, "page "+page, 0).Perm(len(traces)) {
				if t := traces[i]; t.Site == page {
					own = append(own, t)
				} else {
					others = append(others, t)
				}
			}
			size := min(len(own), len(others))
			return newPart(slices.Concat(own[:size], others[:size]))
		}
		trials = append(trials, trial{"page " + page, balanced(whole.learn.Set), balanced(whole.test.Set), &page})
	}
	return trials, nil
}

// labelled returns the traces with the labels that the attacker is after.
func (t trial) labelled(traces dataset.Set) dataset.Set {
	if t.page == nil {
		return traces
	}
	return relabel(traces, func(trace dataset.Trace) string {
		if trace.Site == *t.page {
			return trace.Site
		}
		return dataset.Unmonitored
	})
}

func relabel(traces dataset.Set, site func(dataset.Trace) string) dataset.Set {
	traces = slices.Clone(traces)
	for i, t := range traces {
		traces[i].Site = site(t)
	}
	return traces
}

// adapted returns the defence for the trial's labelled training traces.
func (t trial) adapted(d defenses.Defense) defenses.Defense {
	if _, none := d.(defenses.None); none || t.page == nil {
		return d
	}
	sites := make(map[string]string, len(t.learn.Set))
	for _, trace := range t.learn.Set {
		sites[trace.Name] = trace.Site
	}
	return toldTrueSites{d, t, sites}
}

// toldTrueSites defends one-page traces. A defence that was told the attacker's label would pad all other pages alike,
// and so give the monitored one away.
type toldTrueSites struct {
	defenses.Defense
	trial trial
	sites map[string]string
}

func (d toldTrueSites) Traits() defenses.Traits { return defenses.TraitsOf(d.Defense) }

func (d toldTrueSites) Defend(ctx context.Context, traces dataset.Set, draw defenses.Draw) (dataset.Set, error) {
	defended, err := d.Defense.Defend(ctx, relabel(traces, func(t dataset.Trace) string { return d.sites[t.Name] }), draw)
	return d.trial.labelled(defended), err
}
