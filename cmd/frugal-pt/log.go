package main

import (
	"fmt"
	"regexp"
	"strconv"

	pt "gitlab.torproject.org/tpo/anti-censorship/pluggable-transports/goptlib"
)

// These three are the only ways into tor's log.

func logWarning(format string, args ...any) { pt.Log(pt.LogSeverityWarning, scrubf(format, args...)) }
func logNotice(format string, args ...any)  { pt.Log(pt.LogSeverityNotice, scrubf(format, args...)) }
func logInfo(format string, args ...any)    { pt.Log(pt.LogSeverityInfo, scrubf(format, args...)) }

// addresses matches IP addresses as package net writes them into its errors.
var addresses = regexp.MustCompile(`(\[[[:xdigit:].]*:[^\]]*\]|\d+\.\d+\.\d+\.\d+)(:\d+)?`)

func scrubf(format string, args ...any) string {
	return addresses.ReplaceAllString(fmt.Sprintf(format, args...), "[scrubbed]")
}

var unprintable = regexp.MustCompile(`[^ -~]+`)

// asLine spells an error in printable ASCII, for a message of the set-up. goptlib panics at a line feed or an accent.
func asLine(err error) string {
	return unprintable.ReplaceAllStringFunc(err.Error(), func(text string) string {
		quoted := strconv.QuoteToASCII(text)
		return quoted[1 : len(quoted)-1]
	})
}
