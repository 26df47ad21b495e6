package report

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/frugal-wf/frugal/evaluate"
)

// visible replaces what would break a line, reorder the text around it, or make XML invalid.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// optional formats a figure that may be unknown.
func optional(value *float64, scale float64, format, unknown string) string {
	if value == nil {
		return unknown
	}
	return fmt.Sprintf(format, scale**value)
}

// leakOf returns an entry's Bayes error and leak, or nil for each.
func leakOf(e evaluate.Entry) (ber, bits *float64) {
	if e.Leak == nil {
		return nil, nil
	}
	return &e.BER, &e.MIBits
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./-]+$`)

// shellLine quotes words for a POSIX shell, and starts a new line at each flag.
func shellLine(words []string) string {
	var line strings.Builder
	for i, word := range words {
		switch {
		case i > 0 && strings.HasPrefix(word, "--"):
			line.WriteString(" \\\n  ")
		case i > 0:
			line.WriteString(" ")
		}
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		line.WriteString(word)
	}
	return line.String()
}
