package online

import (
	"context"
	"errors"
	"fmt"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/settings"
)

// AddTo offers this package's defences in a catalogue. A model file opens with the settings that it was saved with, and
// a spec such as palette:model=FILE,overhead=0.8 opens it with others.
func AddTo(c *defenses.Catalogue) {
	add(c, FrugalKind, LoadFrugal)
	add(c, PaletteKind, LoadPalette)
	add(c, SurakavKind, LoadSurakav)
	c.AddLoader(DuplexKind, func(path string) (defenses.Defense, error) { return LoadDuplex(path) })
	c.Add(DuplexKind, buildDuplex)
	c.Add(sketchName, buildSketch)
}

// adjustable is a trained defence whose settings a spec can change.
type adjustable interface {
	defenses.Live
	adjusted(p *defenses.Params) (defenses.Defense, error)
}

func add[D adjustable](c *defenses.Catalogue, kind string, load func(path string) (D, error)) {
	c.AddLoader(kind, func(path string) (defenses.Defense, error) { return load(path) })
	c.Add(kind, func(p *defenses.Params) (defenses.Defense, error) {
		path := p.Text("model", "")
		if path == "" {
			return nil, fmt.Errorf("it must be trained first: run frugal train --defense %s --out FILE, then give FILE or %[1]s:model=FILE,key=value", kind)
		}
		defense, err := load(path)
		if err != nil {
			return nil, err
		}
		return defense.adjusted(p)
	})
}

// override gives the settings of config the values that p has for them.
func override(config any, p *defenses.Params) error {
	for _, setting := range settings.Of(config) {
		if text := p.Text(setting.Name(), notGiven); text != notGiven {
			if err := setting.Set(text); err != nil {
				return fmt.Errorf("%s: %w", setting.Name(), err)
			}
		}
	}
	return nil
}

// notGiven cannot be a value in a spec.
const notGiven = ","

func given(p *defenses.Params, key string) bool { return p.Text(key, notGiven) != notGiven }

func (f *Frugal) adjusted(p *defenses.Params) (defenses.Defense, error) {
	cfg := f.config
	if err := override(&cfg, p); err != nil {
		return nil, err
	}
	return f.With(cfg)
}

func (p *Palette) adjusted(params *defenses.Params) (defenses.Defense, error) {
	cfg := p.config
	if err := override(&cfg, params); err != nil {
		return nil, err
	}
	cfg.SlotShare = params.FloatIn("slot-share", cfg.SlotShare, 0.001, 1)
	params.Knob("slot-share")
	return p.With(cfg)
}

func (s *Surakav) adjusted(p *defenses.Params) (defenses.Defense, error) {
	cfg := s.config
	if err := override(&cfg, p); err != nil {
		return nil, err
	}
	// A knob must rise with the overhead, and δ falls.
	const leastFill = 0.001
	if fill := p.FloatIn("fill", max(1-*cfg.Delta, leastFill), leastFill, 1); given(p, "fill") {
		cfg.Delta = new(1 - fill)
	}
	p.Knob("fill")
	if given(p, "delta") && (given(p, "fill") || given(p, "overhead")) {
		return nil, errors.New("give only one of delta, fill (which is 1 − delta) and overhead (which sets it)")
	}
	return s.With(cfg)
}

// Fit returns the defence with the slot share at which the training traces cost the given bandwidth overhead.
func (p *Palette) Fit(ctx context.Context, overhead float64, training dataset.Set, draw defenses.Draw) (*Palette, error) {
	return fit(ctx, p, overhead, training, draw)
}

// Fit returns the defence with the δ at which the training traces cost the given bandwidth overhead.
func (s *Surakav) Fit(ctx context.Context, overhead float64, training dataset.Set, draw defenses.Draw) (*Surakav, error) {
	return fit(ctx, s, overhead, training, draw)
}

func fit[D adjustable](ctx context.Context, d D, overhead float64, training dataset.Set, draw defenses.Draw) (fitted D, err error) {
	var c defenses.Catalogue
	c.Add(d.Name(), d.adjusted)
	defense, err := c.Open(fmt.Sprintf("%s:overhead=%v", d.Name(), overhead))
	if err != nil {
		return fitted, err
	}
	if defense, _, err = defenses.Fit(ctx, defense, training, draw); err != nil {
		return fitted, err
	}
	return defense.(D), nil
}
