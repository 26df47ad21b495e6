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
// The catalogue then reports any malformed value, and any key that was given but never read.
type Params struct {
	given map[string]string
	known []string
	err   error
}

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

func parseParams(settings string) (*Params, error) {
	p := &Params{given: map[string]string{}}
	if settings == "" {
		return p, nil
	}
	for setting := range strings.SplitSeq(settings, ",") {
		key, value, ok := strings.Cut(setting, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, fmt.Errorf("%q is not of the form key=value", setting)
		}
		if _, twice := p.given[key]; twice {
			return nil, fmt.Errorf("key %q is given twice", key)
		}
		p.given[key] = strings.TrimSpace(value)
	}
	return p, nil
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
