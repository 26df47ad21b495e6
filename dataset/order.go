package dataset

import (
	"cmp"
	"strings"
)

// compareSites orders labels naturally, with Unmonitored last.
func compareSites(a, b string) int {
	switch {
	case a == b:
		return 0
	case a == Unmonitored:
		return 1
	case b == Unmonitored:
		return -1
	}
	return compareNatural(a, b)
}

// compareNatural orders text as people do: runs of digits compare by value, so "2-9" comes before "2-10".
func compareNatural(a, b string) int {
	x, y := a, b
	for x != "" && y != "" {
		m, n := leadingDigits(x), leadingDigits(y)
		var order int
		if m > 0 && n > 0 {
			p, q := strings.TrimLeft(x[:m], "0"), strings.TrimLeft(y[:n], "0")
			order = cmp.Or(cmp.Compare(len(p), len(q)), cmp.Compare(p, q))
		} else {
			m, n = 1, 1
			order = cmp.Compare(x[0], y[0])
		}
		if order != 0 {
			return order
		}
		x, y = x[m:], y[n:]
	}
	return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(a, b))
}

// leadingDigits counts the decimal digits that s starts with.
func leadingDigits(s string) int {
	n := 0
	for n < len(s) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return n
}
