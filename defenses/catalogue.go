package defenses

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/internal/modelfile"
)

// Builder makes a defence from the settings of a spec, and rejects values that are out of range.
type Builder func(p *Params) (Defense, error)

// Loader reads a trained defence from a model file.
type Loader func(path string) (Defense, error)

// Catalogue turns specs into defences. The zero value is empty. Adding to a copy leaves the original as it was.
type Catalogue struct {
	builders map[string]Builder
	loaders  map[string]Loader
}

// Builtin returns a catalogue of this package's defences: the controls, and the baselines that need no training.
func Builtin() Catalogue {
	var c Catalogue
	c.Add("none", func(*Params) (Defense, error) { return None{}, nil })
	c.Add("random", withOverhead(func(overhead float64) Defense { return Random{Overhead: overhead} }))
	c.Add("dump", withOverhead(func(overhead float64) Defense { return Dump{Overhead: overhead} }))
	c.Add("random-live", withOverhead(liveRandom))
	c.Add("wtf-pad", buildWTFPAD)
	c.Add("front", buildFront)
	c.Add("tamaraw", buildTamaraw)
	c.Add("cs-buflo", buildCSBuFLO)
	c.Add("regulator", buildRegulator)
	return c
}

func withOverhead(build func(overhead float64) Defense) Builder {
	return func(p *Params) (Defense, error) {
		overhead := p.Float(overheadKey, DefaultOverhead)
		return build(overhead), CheckOverhead(overhead)
	}
}

// Add offers a defence under name, which may not contain a colon. It replaces any earlier one of that name.
func (c *Catalogue) Add(name string, build Builder) { c.builders = with(c.builders, name, build) }

// AddLoader has load open the model files of the given kind. It replaces any earlier loader for that kind.
func (c *Catalogue) AddLoader(kind string, load Loader) { c.loaders = with(c.loaders, kind, load) }

// with copies the map, which is what lets a Catalogue be passed around as a value.
func with[V any](old map[string]V, key string, value V) map[string]V {
	m := make(map[string]V, len(old)+1)
	maps.Copy(m, old)
	m[key] = value
	return m
}

// Names returns the names of the defences, sorted.
func (c Catalogue) Names() []string { return slices.Sorted(maps.Keys(c.builders)) }

// Open returns the defence that spec describes: name[:key=value,…], or the path of a saved model.
// A name wins over a file that is called the same; write ./name for the file.
// A spec that gives an overhead in place of a knob opens to a defence that must go through [Fit] before it runs.
func (c Catalogue) Open(spec string) (Defense, error) {
	name, settings, _ := strings.Cut(spec, ":")
	if build := c.builders[name]; build != nil {
		d, err := c.build(name, settings)
		if err != nil {
			return nil, fmt.Errorf("defence %s: %w", name, err)
		}
		return d, nil
	}

	kind, err := modelfile.Kind(spec)
	if errors.Is(err, fs.ErrNotExist) && settings != "" {
		if kind, err := modelfile.Kind(name); err == nil {
			return nil, c.fileWithSettings(name, kind, settings)
		}
	}
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`) {
		return nil, fmt.Errorf("unknown defence %q, and no model file has that name (%s)", name, listValid("names", c.Names()))
	}
	if err != nil {
		return nil, err
	}
	if load := c.loaders[kind]; load != nil {
		return load(spec)
	}
	if kind == "attack" {
		return nil, fmt.Errorf("%s: holds an attack model, not a defence", spec)
	}
	return nil, fmt.Errorf("%s: a model of kind %q is not a defence that this program can load (%s)",
		spec, kind, listValid("kinds", slices.Sorted(maps.Keys(c.loaders))))
}

func (c Catalogue) fileWithSettings(path, kind, settings string) error {
	if c.builders[kind] == nil {
		return fmt.Errorf("%s runs with the settings that it was saved with, so leave out :%s", path, settings)
	}
	return fmt.Errorf("settings cannot follow a file's name; write %s:model=%s,%s", kind, path, settings)
}

func (c Catalogue) build(name, settings string) (Defense, error) {
	given, err := ParseSettings(settings)
	if err != nil {
		return nil, err
	}
	p := &Params{given: given}
	d, err := c.builders[name](p)
	// A builder that fails may stop before it has read all of its keys, so unread ones are reported last.
	if err = cmp.Or(p.err, err, p.unread()); err != nil || p.overhead == 0 {
		return d, err
	}
	return unfitted{d, p.overhead, p.knob, name + ":" + p.upToKnob(), c.Open}, nil
}
