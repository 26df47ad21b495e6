package main

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

const eraseLine = "\r\x1b[K"

// console is standard error: lines that stay and, on a terminal, one status line that is redrawn below them.
// It is safe for concurrent use. Failed writes are ignored, since there is nowhere left to report them.
type console struct {
	out io.Writer
	// columns gives the terminal's width. It is nil when out is not a terminal.
	columns func() int

	mu        sync.Mutex
	hasStatus bool
}

func newConsole(out io.Writer) *console {
	c := &console{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		c.columns = func() int {
			if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return c
}

func (c *console) isTerminal() bool { return c.columns != nil }

func (c *console) println(line string) { c.write(printable(line)+"\n", false) }

// setStatus replaces the status line. It needs a terminal.
func (c *console) setStatus(line string) {
	// A line that wraps could not be erased.
	c.write(fmt.Sprintf("%.*s", c.columns()-1, printable(line)), true)
}

func (c *console) clearStatus() { c.write("", false) }

func (c *console) write(text string, isStatus bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hasStatus {
		text = eraseLine + text
	}
	c.hasStatus = isStatus
	_, _ = io.WriteString(c.out, text)
}
