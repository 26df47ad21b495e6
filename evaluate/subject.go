package evaluate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/frugal"
	"github.com/frugal-wf/frugal/internal/jobs"
	"github.com/frugal-wf/frugal/online"
)

// subject is one row of the comparison.
type subject struct {
	name  string
	point *SweepPoint
	// runs has an entry for each repeat.
	runs []*run
}

// candidate is a defence as one repeat has it: fitted or trained on that repeat's training part.
type candidate struct {
	// identity is all that its behaviour depends on.
	identity key
	// open may run a job. It returns errUnreachable if the defence cannot be made to cost what was asked.
	open func(ctx context.Context) (defenses.Defense, preparation, error)
	// foreign, if set, holds the defended traces, and open gives no defence at all.
	foreign *foreign
	// trained says that open waits for a training, and fromFile that the defence was trained elsewhere.
	trained, fromFile bool
	// secondsPerTrace is roughly what it takes to defend one.
	secondsPerTrace float64
}

// preparation is the result of a job that fits or trains a defence.
type preparation struct {
	// Fitted gives the value of the knob that was turned.
	Fitted string `json:"fitted,omitempty"`
	// Unreachable says why no setting has the overhead that was asked for.
	Unreachable string `json:"unreachable,omitempty"`
	// Trouble says why the training cannot be trusted.
	Trouble string `json:"trouble,omitempty"`
}

var errUnreachable = errors.New("its overhead is out of reach")

func (p preparation) err() error {
	if p.Unreachable != "" {
		return fmt.Errorf("%w: %s", errUnreachable, p.Unreachable)
	}
	return nil
}

// afterFit stores a failure to fit, which would only happen again.
func (p preparation) afterFit(ctx context.Context, err error) (preparation, error) {
	if err != nil && ctx.Err() == nil {
		p.Unreachable, err = err.Error(), nil
	}
	return p, err
}

// ready returns the candidate of a defence that needs no job.
func ready(d defenses.Defense, identity key) candidate {
	return candidate{identity: identity, open: func(context.Context) (defenses.Defense, preparation, error) { return d, preparation{}, nil }}
}

// undefended is the control's name and identity.
const undefended = "none"

// openSubject checks a spec, and works out what it stands for in each repeat. It adds no job to the plan.
func (p *Plan) openSubject(ctx context.Context, text string) (*subject, error) {
	var maker func(*repeat) (candidate, error)
	var err error
	if path, isForeign := strings.CutPrefix(text, foreignPrefix); isForeign {
		maker, err = p.openForeign(ctx, path)
	} else if s := parseSpec(text); isTrained(s) {
		maker, err = p.openTrained(s)
	} else {
		maker, err = p.openCatalogued(ctx, text)
	}
	if err != nil {
		return nil, err
	}
	return p.newSubject(text, maker), nil
}

func (p *Plan) newSubject(name string, maker func(*repeat) (candidate, error)) *subject {
	s := &subject{name: name}
	for _, r := range p.repeats {
		s.runs = append(s.runs, &run{plan: p, subject: s, repeat: r, maker: maker})
	}
	return s
}

func (p *Plan) control() *subject { return p.newSubject(undefended, noDefense) }

func noDefense(*repeat) (candidate, error) { return ready(defenses.None{}, undefended), nil }

func (p *Plan) openCatalogued(ctx context.Context, text string) (func(*repeat) (candidate, error), error) {
	d, err := p.cfg.Catalogue.Open(text)
	if err != nil {
		return nil, err
	}
	if _, none := d.(defenses.None); none {
		return noDefense, nil
	}
	s := parseSpec(text)
	path, _ := s.value("model")
	if !p.inCatalogue(s) {
		path = text
	}
	var file string
	if path != "" {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		file = jobs.Checksum(content)
	}
	return func(r *repeat) (c candidate, err error) {
		if _, slow := d.(*frugal.Agent); slow {
			c = p.rememberDraws(ready(d, key(file)))
			c.secondsPerTrace = agentSecondsPerTrace
		} else if c, err = p.probe(ctx, d, r); errors.Is(err, defenses.ErrUnfitted) {
			c, err = p.fitted(ctx, d, s, r)
		}
		c.fromFile = file != "" || d.Name() == online.DuplexKind // whose presets were trained on Wang14
		return c, err
	}, nil
}

// probe lets the defended test traces stand for a defence. Its spec would not show that its code or its file has
// changed, nor that another spec means the same.
func (p *Plan) probe(ctx context.Context, d defenses.Defense, r *repeat) (candidate, error) {
	draw, start := p.draw(r, testCopy), time.Now()
	draw.Threads = p.cores
	defended, _, err := defenses.Apply(ctx, d, r.test.Set, draw)
	if err != nil {
		return candidate{}, err
	}
	elapsed := time.Since(start)
	c := ready(d, keyOf("defence", d.Name(), defenses.TraitsOf(d), jobs.Digest(defended)))
	c.secondsPerTrace = elapsed.Seconds() * float64(p.cores) / float64(len(defended))
	return c, nil
}

// fitted returns the candidate of a spec that gives an overhead in place of its knob.
func (p *Plan) fitted(ctx context.Context, d defenses.Defense, s spec, r *repeat) (candidate, error) {
	preset, err := p.cfg.Catalogue.Open(s.without(overheadKey).String())
	if err != nil {
		return candidate{}, err
	}
	c, err := p.probe(ctx, preset, r)
	if err != nil {
		return candidate{}, err
	}
	const usualTrials = 6
	overhead, _ := s.value(overheadKey)
	fit := addJob(p, step{
		key: keyOf("fit", c.identity, overhead, r.training.digest, r.seed, p.cfg.Link), title: p.title("fit "+s.String(), r), stage: stageFit,
		seconds: p.onOneCore(usualTrials * c.secondsPerTrace * float64(len(r.training.Set))),
	}, func(ctx context.Context) (preparation, error) {
		_, spec, err := defenses.Fit(ctx, d, r.training.Set, p.draw(r, trainingCopy))
		// The rest of the spec may hold a path, which another run could spell otherwise.
		return preparation{Fitted: spec[strings.LastIndexAny(spec, ":,")+1:]}.afterFit(ctx, err)
	})
	c.identity = fit.key
	c.open = func(ctx context.Context) (defenses.Defense, preparation, error) {
		prepared, err := fit.result(ctx)
		if err != nil || prepared.err() != nil {
			return nil, prepared, errors.Join(err, prepared.err())
		}
		knob, value, _ := strings.Cut(prepared.Fitted, "=")
		d, err := p.cfg.Catalogue.Open(s.without(overheadKey).with(knob, value).String())
		return d, prepared, err
	}
	return c, nil
}

// The copies that are drawn here. An attacker's epochs draw 1 and up.
const (
	testCopy       = 0
	trainingCopy   = 1
	validationCopy = -1
)

func (p *Plan) draw(r *repeat, copy int) defenses.Draw {
	return defenses.Draw{Seed: r.seed, Copy: copy, Link: p.cfg.Link, Threads: p.compute.Threads}
}

// given returns what the defence is given: the traces themselves or, from another tool, their defended forms.
func (c candidate) given(traces dataset.Set) dataset.Set {
	if c.foreign == nil {
		return traces
	}
	return c.foreign.counterparts(traces)
}
