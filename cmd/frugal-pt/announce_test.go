package main

import (
	"bufio"
	"fmt"
	"net"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type recorder struct{ heard []string }

func (r *recorder) Announce(site string) { r.heard = append(r.heard, "load "+site) }
func (r *recorder) EndLoad()             { r.heard = append(r.heard, "end") }

func TestAnAnnouncementHoldsUntilItsSpeakerEndsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a announcer
		speak := func(line string) net.Conn {
			speaker, socket := net.Pipe()
			go a.handle(t.Context(), socket)
			fmt.Fprintln(speaker, line)
			answer, err := bufio.NewReader(speaker).ReadString('\n')
			require.NoError(t, err)
			require.Equal(t, "ok\n", answer)
			return speaker
		}
		var early, late, gone recorder
		a.add(&early)
		a.add(&gone)()
		first, second := speak("load"), speak(" load  my site ")
		first.Close()
		synctest.Wait()
		a.add(&late)
		second.Close()
		synctest.Wait()

		assert.Equal(t, []string{"load ", "load my site", "end"}, early.heard)
		assert.Equal(t, []string{"load my site", "end"}, late.heard)
		assert.Empty(t, gone.heard)
	})
}
