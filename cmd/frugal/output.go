package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

// table is rows of text to print in aligned columns. A row of one cell is a line of its own, and of none, a blank line.
type table [][]string

// print writes a command's result to standard output: result with --json, and otherwise text.
func (a *app) print(result any, text table) error {
	a.console.clearStatus()
	if a.json {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	columns := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, row := range text {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		if _, err := fmt.Fprintln(columns, strings.Join(cells, "\t")); err != nil {
			return err
		}
	}
	return columns.Flush()
}

// printable spells out control characters and invalid UTF-8, so that a name from a file cannot drive the terminal.
func printable(text string) string {
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsGraphic(r) && r != utf8.RuneError {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return safe.String()
}

// percent formats a share for people. JSON keeps the fraction.
func percent(share float64) string { return fmt.Sprintf("%.1f %%", 100*share) }
