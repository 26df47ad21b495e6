package report

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/frugal-wf/frugal/evaluate"
)

// cell keeps a spreadsheet from taking a name for a formula.
func cell(text string) string {
	if text = visible(text); strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

func numbers(values ...*float64) (cells []string) {
	for _, value := range values {
		cells = append(cells, optional(value, 1, "%.6g", ""))
	}
	return cells
}

func accuracyOf(s *evaluate.Score) *float64 {
	if s == nil {
		return nil
	}
	return &s.Accuracy
}

func writeSummaryCSV(w io.Writer, r *evaluate.Results) error {
	rows := [][]string{{"defense", "grade", "best_retrained_attack", "told", "accuracy", "accuracy_low", "accuracy_high",
		"bandwidth_overhead", "time_overhead", "mean_delay_seconds", "ber", "mi_bits"}}
	for _, e := range r.Entries() {
		ber, bits := leakOf(e)
		rows = append(rows, append([]string{cell(e.Name), string(e.Grade), cell(e.BestAttack), e.Told},
			numbers(&e.Accuracy, &e.Low, &e.High, &e.BandwidthOverhead, e.TimeOverhead, e.MeanDelaySeconds, ber, bits)...))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func writeAttacksCSV(w io.Writer, r *evaluate.Results) error {
	rows := [][]string{{"defense", "attack", "trouble", "retrained_accuracy", "retrained_low", "retrained_high", "fixed_accuracy",
		"cut_share", "retrained_within_earlier", "retrained_within_later"}}
	for _, e := range r.Entries() {
		for _, a := range e.Attacks {
			rows = append(rows, append([]string{cell(e.Name), cell(a.Name), a.Trouble}, numbers(&a.Retrained.Accuracy, &a.Retrained.Low,
				&a.Retrained.High, accuracyOf(a.Fixed), &a.CutShare, accuracyOf(a.WithinEarlier), accuracyOf(a.WithinLater))...))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func writeSitesCSV(w io.Writer, r *evaluate.Results) error {
	rows := [][]string{{"defense", "best_retrained_attack", "site", "traces", "correct"}}
	for _, e := range r.Entries() {
		for _, s := range e.Sites {
			rows = append(rows, []string{cell(e.Name), cell(e.BestAttack), cell(s.Site), strconv.Itoa(s.Traces), strconv.Itoa(s.Correct)})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
