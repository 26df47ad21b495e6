package evaluate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Sweep repeats each defence that has the setting Key, once for each of the values.
type Sweep struct {
	Key string `json:"key"`
	// Values may be empty for a setting that the FRUGAL paper studies.
	Values []string `json:"values"`
}

// studies has the FRUGAL paper's values. It sets Goodsample against all traces, and a tune-share of 0 turns Dynamic
// Feature Elimination off.
var studies = map[string][]string{
	overheadKey:       {"0.2", "0.3", "0.6", "0.8"},
	"block-size":      {"2", "5", "10", "25"},
	"blocks-per-step": {"1", "2", "5", "10"},
	"classifier":      {"df", "varcnn", "netclr", "tf", "awf", "rf"},
	"goodsample-size": {"20", "1000000"},
	"tune-share":      {"0", "0.125"},
}

// Studies lists the keys for which a [Sweep] needs no values.
func Studies() []string { return slices.Sorted(maps.Keys(studies)) }

// SweepPoint says which of a sweep's runs an entry is.
type SweepPoint struct {
	// Of is the spec as it was given.
	Of    string `json:"of"`
	Key   string `json:"key"`
	Value string `json:"value"`
}

// addSweep adds a subject for each value, of each given defence that takes it.
func (p *Plan) addSweep(sweep Sweep, open func(text string) (*subject, error)) error {
	if len(sweep.Values) == 0 {
		if sweep.Values = studies[sweep.Key]; sweep.Values == nil {
			return fmt.Errorf("the sweep of %q needs values; only these have their own: %s", sweep.Key, strings.Join(Studies(), ", "))
		}
	}
	var refusals []error
	for _, text := range p.cfg.Defenses {
		s := parseSpec(text)
		if !isTrained(s) && !p.inCatalogue(s) {
			refusals = append(refusals, fmt.Errorf("%s is made already, and has no settings", text))
			p.notice(NotSwept, text, "It is made already, so its %s cannot be swept.", sweep.Key)
			continue
		}
		var variants []*subject
		var refusal error
		for _, value := range sweep.Values {
			variant, err := open(s.with(sweep.Key, value).String())
			if err != nil {
				refusal = err
				continue
			}
			variant.point = &SweepPoint{text, sweep.Key, value}
			variants = append(variants, variant)
		}
		switch {
		case variants == nil:
			refusals = append(refusals, refusal)
			p.notice(NotSwept, text, "Its %s was not swept: %v.", sweep.Key, refusal)
		case refusal != nil: // it has the setting, so the value is at fault
			return fmt.Errorf("sweep of %s: %w", sweep.Key, refusal)
		}
		p.subjects = append(p.subjects, variants...)
	}
	if len(refusals) == len(p.cfg.Defenses) {
		return errors.Join(append([]error{fmt.Errorf("none of the defences can be swept over %s", sweep.Key)}, refusals...)...)
	}
	return nil
}

func (p *Plan) inCatalogue(s spec) bool { return slices.Contains(p.cfg.Catalogue.Names(), s.name) }
