package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// announceSocket is in the state directory.
const announceSocket = "frugal_announce/socket"

// listenPrivately opens a Unix socket that only this user can reach. Its folder is private before the socket exists.
func listenPrivately(path string) (net.Listener, error) {
	dir := filepath.Dir(path)
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // by then the name may be that of this process's successor
	if err := os.Chmod(path, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// follower is a connection that is told of page loads.
type follower interface {
	Announce(site string)
	EndLoad()
}

// announcer passes announcements on to every connection, since only tor knows which one a page will use.
// It has no logger: a site goes to the connections and nowhere else.
type announcer struct {
	mu        sync.Mutex
	followers map[follower]bool
	speaker   net.Conn // whose announcement holds, or nil
	site      string
}

// add has f follow announcements, from the one that holds now, until the returned function is called.
func (a *announcer) add(f follower) (remove func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.followers == nil {
		a.followers = map[follower]bool{}
	}
	if a.followers[f] = true; a.speaker != nil {
		f.Announce(a.site)
	}
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.followers, f)
	}
}

// handle answers each line once it has taken effect. Hanging up ends the speaker's load.
func (a *announcer) handle(_ context.Context, speaker net.Conn) {
	defer a.end(speaker)
	for lines := bufio.NewScanner(speaker); lines.Scan(); {
		answer := "ok"
		switch command, site, _ := strings.Cut(strings.TrimSpace(lines.Text()), " "); {
		case command == "load":
			a.begin(speaker, strings.TrimSpace(site))
		case command == "end" && site == "":
			a.end(speaker)
		default:
			answer = `error: say "load SITE", "load" or "end"`
		}
		if _, err := fmt.Fprintln(speaker, answer); err != nil {
			return
		}
	}
}

func (a *announcer) begin(speaker net.Conn, site string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.speaker, a.site = speaker, site
	for f := range a.followers {
		f.Announce(site)
	}
}

// end leaves alone a load that another speaker has announced since.
func (a *announcer) end(speaker net.Conn) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.speaker == speaker {
		a.speaker, a.site = nil, ""
		for f := range a.followers {
			f.EndLoad()
		}
	}
}
