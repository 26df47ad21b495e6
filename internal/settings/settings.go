// Package settings reads a config struct's tags, so that a setting's name, meaning, default and limits stand in one place.
//
// A setting is a string, int or float64 field with a help tag. Its name is its JSON key. A zero field takes the value of its default tag; where
// zero is itself a choice, the field is a pointer. The tag range:"a,b" gives inclusive limits, and an a that starts
// with > is exclusive. The tag oneof:"x,y" lists a string's values. A preset is a tag that overrides some defaults.
package settings

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Setting is one field of a config.
type Setting struct {
	value reflect.Value
	tag   reflect.StructTag
}

// Of lists the settings of the struct that config points to.
func Of(config any) []Setting {
	var list []Setting
	for field, value := range reflect.ValueOf(config).Elem().Fields() {
		if field.Tag.Get("help") != "" {
			list = append(list, Setting{value, field.Tag})
		}
	}
	return list
}

// Resolve gives the unset settings their defaults and checks the others.
func Resolve(config any) error { return ResolveWith(config, "") }

// ResolveWith is Resolve, but prefers the values in the tags named preset.
func ResolveWith(config any, preset string) error {
	for _, s := range Of(config) {
		var err error
		if !s.value.IsZero() {
			err = s.check()
		} else if value := cmp.Or(s.tag.Get(preset), s.Default()); value != "" {
			err = s.Set(value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.Name(), err)
		}
	}
	return nil
}

// Differences names the settings in which two resolved configs of one type differ, with both values.
func Differences(a, b any) []string {
	var differences []string
	others := Of(b)
	for i, s := range Of(a) {
		if s.String() != others[i].String() {
			differences = append(differences, fmt.Sprintf("%s %s, not %s", s.Name(), s, others[i]))
		}
	}
	return differences
}

// Name returns the setting's name as a flag spells it.
func (s Setting) Name() string {
	key, _, _ := strings.Cut(s.tag.Get("json"), ",")
	return strings.ReplaceAll(key, "_", "-")
}

// Help returns the setting's meaning.
func (s Setting) Help() string { return s.tag.Get("help") }

// Default returns the default as text, or "" if it depends on other settings.
func (s Setting) Default() string { return s.tag.Get("default") }

// Type names the kind of value that Set takes.
func (s Setting) Type() string {
	t := s.value.Type()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return strings.TrimSuffix(t.Kind().String(), "64")
}

// String returns the value, or the default while there is none.
func (s Setting) String() string {
	if s.value.IsZero() && (s.Default() != "" || s.value.Kind() == reflect.Pointer) {
		return s.Default()
	}
	return fmt.Sprint(reflect.Indirect(s.value))
}

// Set parses and checks a value. Unlike a zero field, a zero given here is not a request for the default.
func (s Setting) Set(text string) error {
	if s.value.Kind() == reflect.Pointer {
		s.value.Set(reflect.New(s.value.Type().Elem()))
	}
	switch target := reflect.Indirect(s.value); target.Kind() {
	case reflect.String:
		target.SetString(text)
	case reflect.Float64:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("%q is not a number", text)
		}
		target.SetFloat(number)
	default:
		number, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
		target.SetInt(int64(number))
	}
	return s.check()
}

// Choices returns the values that a string may take, or nil if it may take any.
func (s Setting) Choices() []string {
	if choices := s.tag.Get("oneof"); choices != "" {
		return strings.Split(choices, ",")
	}
	return nil
}

func (s Setting) check() error {
	value := reflect.Indirect(s.value)
	if choices := s.Choices(); choices != nil && !slices.Contains(choices, value.String()) {
		return fmt.Errorf("%q is not one of %s", value, strings.Join(choices, ", "))
	}
	low, high, limited := strings.Cut(s.tag.Get("range"), ",")
	if !limited {
		return nil
	}
	low, exclusive := strings.CutPrefix(low, ">")
	least, _ := strconv.ParseFloat(low, 64)
	most, _ := strconv.ParseFloat(high, 64)
	number := value.Convert(reflect.TypeFor[float64]()).Float()
	switch {
	case number > least && number <= most, number == least && !exclusive:
		return nil
	case exclusive:
		return fmt.Errorf("%v is out of range: it must be above %s and at most %s", value, low, high)
	}
	return fmt.Errorf("%v is out of range: it must be from %s to %s", value, low, high)
}
