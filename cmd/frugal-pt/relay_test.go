package main

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/transport"
)

// The bubble fails if the relay leaves a goroutine behind.
func TestARelayEndsWhicheverSideGoesSilent(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(tor net.Conn, client *transport.Conn)
		after time.Duration
	}{
		"the link is cut":                {func(_ net.Conn, client *transport.Conn) { client.Abort() }, 0},
		"tor closes, and the client not": {func(tor net.Conn, _ *transport.Conn) { tor.Close() }, halfOpenLimit},
		"the client closes, and tor does not read": {func(_ net.Conn, client *transport.Conn) {
			_, _ = io.WriteString(client, "unread")
			client.Close()
		}, lastWrite},
	} {
		synctest.Test(t, func(t *testing.T) {
			defense, err := transport.Open(defenses.Builtin(), "none")
			require.NoError(t, err)
			key, err := transport.NewKey()
			require.NoError(t, err)
			near, far := net.Pipe()
			tor, orPort := net.Pipe()
			go func() {
				client, err := transport.Client(t.Context(), near, transport.ClientConfig{Bridge: key.Public(), Defense: defense})
				if assert.NoError(t, err) {
					c.fault(tor, client)
				}
			}()
			conn, err := (&transport.Bridge{Key: key, Defense: defense}).Accept(t.Context(), far)
			require.NoError(t, err)

			start := time.Now()
			_ = relay(t.Context(), orPort, conn)
			assert.Equal(t, c.after, time.Since(start), name)
			assert.True(t, isDone(conn))
		})
	}
}
