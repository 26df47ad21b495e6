package evaluate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/internal/settings"
)

const overheadKey = "overhead"

// spec is name[:key=value,…]. The path of a model file is all name.
type spec struct {
	name  string
	pairs []pair
}

type pair struct{ key, value string }

func parseSpec(text string) (s spec) {
	s.name, text, _ = strings.Cut(text, ":")
	for setting := range strings.SplitSeq(text, ",") {
		if key, value, _ := strings.Cut(setting, "="); setting != "" {
			s.pairs = append(s.pairs, pair{strings.TrimSpace(key), strings.TrimSpace(value)})
		}
	}
	return s
}

func (s spec) String() string {
	text, separator := s.name, ":"
	for _, p := range s.pairs {
		text, separator = text+separator+p.key+"="+p.value, ","
	}
	return text
}

func (s spec) value(key string) (value string, given bool) {
	for _, p := range s.pairs {
		if p.key == key {
			return p.value, true
		}
	}
	return "", false
}

func (s spec) without(key string) spec {
	return spec{s.name, slices.DeleteFunc(slices.Clone(s.pairs), func(p pair) bool { return p.key == key })}
}

func (s spec) with(key, value string) spec {
	return spec{s.name, append(s.without(key).pairs, pair{key, value})}
}

// configure gives each value to every one of the configs that has a setting of that name.
func (s spec) configure(configs ...any) error {
	byName := map[string][]settings.Setting{}
	for _, config := range configs {
		for _, setting := range settings.Of(config) {
			byName[setting.Name()] = append(byName[setting.Name()], setting)
		}
	}
	for _, p := range s.pairs {
		if byName[p.key] == nil {
			return fmt.Errorf("unknown key %q (valid keys: %s)", p.key, strings.Join(slices.Sorted(maps.Keys(byName)), ", "))
		}
		if len(s.without(p.key).pairs) < len(s.pairs)-1 {
			return fmt.Errorf("key %q is given twice", p.key)
		}
		for _, setting := range byName[p.key] {
			if err := setting.Set(p.value); err != nil {
				return fmt.Errorf("%s: %w", p.key, err)
			}
		}
	}
	return nil
}
