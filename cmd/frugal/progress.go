package main

import (
	"fmt"
	"sync"
	"time"
)

// How often progress is shown: smoothly on a terminal, and sparingly in a log file, where every line stays.
const (
	terminalInterval = 100 * time.Millisecond
	logInterval      = 10 * time.Second
)

// progress shows how far one task has come. A task that ends within one interval shows nothing.
// It is safe for concurrent use.
type progress struct {
	console *console
	task    string

	mu        sync.Mutex
	started   time.Time
	firstDone int // a resumed task does not start at 0
	lastShown time.Time
}

func (c *console) progress(task string) *progress { return &progress{console: c, task: task} }

// update reports that done of total units are finished, and is cheap enough to call for each.
// The total is 0 or less if unknown. The detail, such as a loss, may be empty.
func (p *progress) update(done, total int, detail string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.started.IsZero() || done < p.firstDone {
		p.started, p.lastShown, p.firstDone = now, now, done
	}
	interval, show := logInterval, p.console.println
	if p.console.isTerminal() {
		interval, show = terminalInterval, p.console.setStatus
	}
	switch {
	case total > 0 && done >= total:
		p.console.clearStatus()
	case now.Sub(p.lastShown) >= interval:
		p.lastShown = now
		show(p.describe(done, total, detail, now.Sub(p.started)))
	}
}

// count is update without a detail, in the form that the library's callbacks have.
func (p *progress) count(done, total int) { p.update(done, total, "") }

// share reports the fraction that is finished.
func (p *progress) share(done float64) { p.count(int(100*done), 100) }

func (p *progress) describe(done, total int, detail string, elapsed time.Duration) string {
	line := fmt.Sprintf("%s: %d", p.task, done)
	if total > 0 {
		line += fmt.Sprintf(" of %d (%d %%)", total, 100*done/total)
		if advance := done - p.firstDone; advance > 0 {
			left := time.Duration(float64(elapsed) * float64(total-done) / float64(advance))
			line += fmt.Sprintf(", %s left", left.Round(time.Second))
		}
	}
	if detail != "" {
		line += ", " + detail
	}
	return line
}
