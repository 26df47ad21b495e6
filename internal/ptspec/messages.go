package ptspec

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
)

// Severity is that of a line in tor's log.
type Severity string

// The severities in use.
const (
	Warning Severity = "warning"
	Notice  Severity = "notice"
	Info    Severity = "info"
)

// Tor is the process that launched the transport, and reads its standard output. It is safe for concurrent use.
type Tor struct {
	mu  sync.Mutex
	out io.Writer
}

// NewTor returns the Tor that reads out.
func NewTor(out io.Writer) *Tor { return &Tor{out: out} }

// say writes one line. A failed write is ignored: tor has gone, and will end the transport.
func (t *Tor) say(words ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, _ = io.WriteString(t.out, ascii(strings.Join(words, " "))+"\n")
}

// ascii spells all but printable ASCII in octal, so that no text can pass for a second message.
func ascii(text string) string {
	var safe strings.Builder
	for _, b := range []byte(text) {
		if b >= ' ' && b <= '~' {
			safe.WriteByte(b)
		} else {
			fmt.Fprintf(&safe, `\%03o`, b)
		}
	}
	return safe.String()
}

// Log adds a line to tor's log.
func (t *Tor) Log(severity Severity, message string) {
	t.say("LOG", "SEVERITY="+string(severity), `MESSAGE="`+escape(message, `"`)+`"`)
}

// Listening reports a client's SOCKS5 listener, or a bridge's listener and the arguments that its clients need.
func (t *Tor) Listening(env Env, name string, address net.Addr, args Args) {
	switch {
	case env.IsClient:
		t.say("CMETHOD", name, "socks5", address.String())
	case len(args) == 0:
		t.say("SMETHOD", name, address.String())
	default:
		t.say("SMETHOD", name, address.String(), "ARGS:"+args.join(",", "=,"))
	}
}

// Failed reports that the named transport cannot run.
func (t *Tor) Failed(env Env, name string, err error) {
	t.say(env.keyword()+"-ERROR", name, err.Error())
}

// Done ends the list of transports.
func (t *Tor) Done(env Env) { t.say(env.keyword()+"S", "DONE") }

func (env Env) keyword() string {
	if env.IsClient {
		return "CMETHOD"
	}
	return "SMETHOD"
}
