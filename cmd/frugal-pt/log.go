package main

import (
	"fmt"
	"regexp"

	"github.com/frugal-wf/frugal/internal/ptspec"
)

// logger is the only way into tor's log.
type logger struct{ tor *ptspec.Tor }

func (l logger) printf(severity ptspec.Severity, format string, args ...any) {
	l.tor.Log(severity, scrub(fmt.Sprintf(format, args...)))
}

// addresses matches IP addresses as package net writes them into its errors.
var addresses = regexp.MustCompile(`(\[[[:xdigit:].]*:[^\]]*\]|\d+\.\d+\.\d+\.\d+)(:\d+)?`)

func scrub(message string) string { return addresses.ReplaceAllString(message, "[scrubbed]") }
