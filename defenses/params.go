package defenses

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Params holds the key=value settings of a spec. A [Builder] reads each key that it supports, with that key's default.
// The catalogue then reports any malformed value, and any key that was given but never read. The zero value gives no key.
type Params struct {
	given map[string]string
	known []string
	err   error

	ranges   map[string]knob // of the keys that were read with limits
	knob     knob
	overhead float64 // that the knob is to be fitted to, or 0
}

const overheadKey = "overhead"

// Float returns the finite number given for key, or fallback.
func (p *Params) Float(key string, fallback float64) float64 {
	return param(p, key, fallback, "a finite number", func(text string) (float64, bool) {
		value, err := strconv.ParseFloat(text, 64)
		return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
	})
}

// Int returns the whole number given for key, or fallback.
func (p *Params) Int(key string, fallback int) int {
	return param(p, key, fallback, "a whole number", func(text string) (int, bool) {
		value, err := strconv.Atoi(text)
		return value, err == nil
	})
}

// FloatIn returns the number given for key, which must be from low to high, or fallback.
func (p *Params) FloatIn(key string, fallback, low, high float64) float64 {
	return p.inRange(p.Float(key, fallback), knob{key, fallback, low, high, false})
}

// IntIn returns the whole number given for key, which must be from low to high, or fallback.
func (p *Params) IntIn(key string, fallback, low, high int) int {
	return int(p.inRange(float64(p.Int(key, fallback)), knob{key, float64(fallback), float64(low), float64(high), true}))
}

func (p *Params) inRange(value float64, k knob) float64 {
	p.ranges = with(p.ranges, k.key, k)
	if value < k.low || value > k.high {
		p.err = fmt.Errorf("%s must be from %v to %v, not %s", k.key, k.low, k.high, p.given[k.key])
		return k.start
	}
	return value
}

// Choice returns the text given for key, which must be one of the choices. The first is the default.
func (p *Params) Choice(key, first string, others ...string) string {
	choices := append([]string{first}, others...)
	return param(p, key, first, "one of "+strings.Join(choices, ", "), func(text string) (string, bool) {
		return text, slices.Contains(choices, text)
	})
}

// Knob lets a spec give overhead= in place of key, for [Fit] to choose the value. The builder must have read key with
// [Params.FloatIn] or [Params.IntIn] and a range above 0, and a larger value must mean more dummies.
func (p *Params) Knob(key string) {
	p.knob, p.overhead = p.ranges[key], p.Float(overheadKey, 0)
	_, asked := p.given[overheadKey]
	_, fixed := p.given[key]
	switch {
	case p.knob.low <= 0:
		p.err = fmt.Errorf("its knob %s was not read with a range above 0", key)
	case asked && fixed:
		p.err = fmt.Errorf("give overhead or %s, not both, since the overhead sets %[1]s", key)
	case asked && p.err == nil:
		p.err = CheckOverhead(p.overhead)
	}
}

// upToKnob spells the settings without the overhead, followed by the knob's key and an equals sign.
func (p *Params) upToKnob() string {
	var settings []string
	for _, key := range p.known {
		if text, given := p.given[key]; given && key != overheadKey {
			settings = append(settings, key+"="+text)
		}
	}
	return strings.Join(append(settings, p.knob.key+"="), ",")
}

// Text returns the text given for key, or fallback.
func (p *Params) Text(key, fallback string) string {
	return param(p, key, fallback, "text", func(text string) (string, bool) { return text, true })
}

func param[T any](p *Params, key string, fallback T, want string, parse func(string) (T, bool)) T {
	if !slices.Contains(p.known, key) {
		p.known = append(p.known, key)
	}
	text, given := p.given[key]
	if !given {
		return fallback
	}
	value, ok := parse(text)
	if !ok {
		p.err = fmt.Errorf("%s must be %s, not %q", key, want, text)
		return fallback
	}
	return value
}

// ParseSettings reads the part of a spec that follows the colon.
func ParseSettings(settings string) (map[string]string, error) {
	given := map[string]string{}
	if settings == "" {
		return given, nil
	}
	for setting := range strings.SplitSeq(settings, ",") {
		key, value, ok := strings.Cut(setting, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, fmt.Errorf("%q is not of the form key=value", setting)
		}
		if _, twice := given[key]; twice {
			return nil, fmt.Errorf("key %q is given twice", key)
		}
		given[key] = strings.TrimSpace(value)
	}
	return given, nil
}

// unread reports the first key that was given but that the builder never asked for.
func (p *Params) unread() error {
	for _, key := range slices.Sorted(maps.Keys(p.given)) {
		if !slices.Contains(p.known, key) {
			return fmt.Errorf("unknown key %q (%s)", key, listValid("keys", p.known))
		}
	}
	return nil
}

func listValid(what string, names []string) string {
	if len(names) == 0 {
		return "there are no valid " + what
	}
	return "valid " + what + ": " + strings.Join(names, ", ")
}
