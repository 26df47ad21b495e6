package ptspec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Args are the key=value arguments of a Bridge line or of ServerTransportOptions.
type Args map[string]string

// String returns the arguments as a torrc has them.
func (a Args) String() string { return a.join(" ", "") }

func (a Args) join(separator, special string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(a)) {
		pairs = append(pairs, escape(key, special)+"="+escape(a[key], special))
	}
	return strings.Join(pairs, separator)
}

// Only returns an error if there is any other argument than those named.
func (a Args) Only(known ...string) error {
	for _, key := range slices.Sorted(maps.Keys(a)) {
		if !slices.Contains(known, key) {
			return fmt.Errorf("unknown argument %q (valid: %s)", key, strings.Join(known, ", "))
		}
	}
	return nil
}

func escape(text, special string) string {
	var escaped []byte
	for _, b := range []byte(text) {
		if b == '\\' || strings.IndexByte(special, b) >= 0 {
			escaped = append(escaped, '\\')
		}
		escaped = append(escaped, b)
	}
	return string(escaped)
}

// cut returns the text up to the first unescaped separator, without its escapes, and the rest as it is.
func cut(text string, separator byte) (before, rest string, err error) {
	var plain []byte
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case separator:
			return string(plain), text[i+1:], nil
		case '\\':
			if i++; i == len(text) {
				return "", "", errors.New("the arguments end in a backslash")
			}
		}
		plain = append(plain, text[i])
	}
	return string(plain), "", nil
}

// take adds the first key=value of a list that semicolons divide, and returns the rest.
func (a Args) take(list string) (rest string, err error) {
	pair, rest, err := cut(list, ';')
	if err != nil {
		return "", err
	}
	key, value, found := strings.Cut(pair, "=")
	if !found || key == "" {
		return "", fmt.Errorf("the argument %q is not of the form key=value", pair)
	}
	if _, twice := a[key]; twice {
		return "", fmt.Errorf("the argument %q is given twice", key)
	}
	a[key] = value
	return rest, nil
}

// parseClientArgs reads key=value;key=value.
func parseClientArgs(list string) (args Args, err error) {
	for args = (Args{}); list != "" && err == nil; {
		list, err = args.take(list)
	}
	return args, err
}

// parseServerOptions reads name:key=value;name:key=value, and returns the named transport's.
func parseServerOptions(list, name string) (args Args, err error) {
	for args = (Args{}); list != "" && err == nil; {
		var owner string
		if owner, list, err = cut(list, ':'); owner == name {
			list, err = args.take(list)
		} else if err == nil {
			list, err = Args{}.take(list)
		}
	}
	return args, err
}
