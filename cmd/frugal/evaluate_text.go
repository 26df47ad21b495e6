package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/frugal-wf/frugal/evaluate"
)

type evaluationPlan struct {
	Jobs             []evaluate.Job `json:"jobs"`
	EstimatedSeconds float64        `json:"estimated_seconds"`
}

// showPlan prints the plan as the result of a dry run, and otherwise on standard error.
func (a *app) showPlan(ctx context.Context, plan *evaluate.Plan, flags evaluateFlags) (err error) {
	// On fewer traces, timing the attacks would be a good part of the whole run.
	const worthTiming, mostLines = 500, 20
	jobs, duration := plan.Jobs(), time.Duration(0)
	if flags.dryRun || flags.config.Full || len(flags.config.Data) >= worthTiming {
		if duration, err = plan.Duration(ctx); err != nil {
			return err
		}
	}
	todo := slices.DeleteFunc(slices.Clone(jobs), func(j evaluate.Job) bool { return j.Done })
	long := slices.DeleteFunc(slices.Clone(todo), func(j evaluate.Job) bool { return !j.Trains })
	lines := table{{fmt.Sprintf("plan: %d jobs; %d are done, %d train and %d only test", len(jobs), len(jobs)-len(todo), len(long), len(todo)-len(long))}}
	for i, job := range long {
		if i == mostLines && !flags.dryRun {
			lines = append(lines, []string{fmt.Sprintf("  and %d more, which --dry-run lists", len(long)-i)})
			break
		}
		lines = append(lines, []string{"  " + job.Title})
	}
	if duration > 0 {
		lines = append(lines, []string{"estimated time: " + roughly(duration)})
	}
	if flags.dryRun {
		return a.print(evaluationPlan{jobs, duration.Seconds()}, lines)
	}
	for _, line := range lines {
		a.console.println(line[0])
	}
	return nil
}

func roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return "a minute or less"
	case d < 2*time.Hour:
		return fmt.Sprintf("about %.0f minutes", d.Minutes())
	}
	return fmt.Sprintf("about %.0f hours", d.Hours())
}

func evaluationTable(r *evaluate.Results, page string) table {
	rows := table{{"defence", "retrained accuracy", "95 % interval", "bandwidth", "time", "mean delay", "Bayes error", "leak", "grade", "told"}}
	for _, e := range r.Entries() {
		extraTime, delay, ber, leak := "-", "-", "-", "-"
		if e.TimeOverhead != nil {
			extraTime, delay = percent(*e.TimeOverhead), fmt.Sprintf("%.2f s", *e.MeanDelaySeconds)
		}
		if e.Leak != nil {
			ber, leak = percent(e.BER), fmt.Sprintf("%.2f bits", e.MIBits)
		}
		rows = append(rows, []string{
			e.Name, percent(e.Accuracy) + " by " + e.BestAttack, fmt.Sprintf("%.1f to %.1f", 100*e.Low, 100*e.High), percent(e.BandwidthOverhead),
			extraTime, delay, ber, leak, strings.ReplaceAll(string(e.Grade), "-", " "), e.Told,
		})
	}
	return append(rows, table{{}, {r.Verdict}, {}, {"The report is " + page}}...)
}
