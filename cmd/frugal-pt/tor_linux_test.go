package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestTor fetches from a web server through a private Tor network, with a client and a bridge for each defence.
func TestTor(t *testing.T) {
	if !mayRunTor(t) {
		return
	}
	download, upload := randomBytes(300_000), randomBytes(100_000)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received, _ := io.ReadAll(r.Body)
		w.Header().Set("Received-Digest", fmt.Sprintf("%x", sha256.Sum256(received)))
		_, _ = w.Write(download)
	}))
	t.Cleanup(web.Close)

	install, site := withModel(t)
	specs := []string{"", "frugal-online:model=" + modelName, "front", "regulator:preset=light,c=1", "tamaraw"}
	bridges, clients := startBridged(t, specs, install)
	var fetches sync.WaitGroup // they mostly wait, so t.Parallel's limit of one a core would only slow them
	defer fetches.Wait()
	for i, spec := range specs {
		client := clients[i]
		through, say := client.browser(t), announce(t, client.state())
		fetch := func(t *testing.T) {
			// One load is found in the traffic, and one is announced.
			for _, line := range []string{"end", "load " + site} {
				require.Equal(t, "ok", say(line))
				response, err := through.Post(web.URL, "application/octet-stream", bytes.NewReader(upload))
				require.NoError(t, err, "%s\n\n%s", client, bridges[i])
				received, err := io.ReadAll(response.Body)
				response.Body.Close()
				require.NoError(t, err)
				assert.True(t, bytes.Equal(download, received), "the download changed")
				assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(upload)), response.Header.Get("Received-Digest"))
			}
			assert.Equal(t, 1, client.links(), "the link to the bridge broke")
			logs := client.String() + client.details() + bridges[i].String()
			assert.NotContains(t, logs, site)
			assert.NotContains(t, logs, "a connection to a bridge ended")
			assert.Contains(t, logs, "Registered server transport 'frugal'")
		}
		fetches.Go(func() { t.Run("defense="+spec, fetch) })
	}
}

// BenchmarkThroughTor measures a long download within Tor's flow control, which waits for what a defence delays.
func BenchmarkThroughTor(b *testing.B) {
	if !mayRunTor(b) {
		b.SkipNow()
	}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { flood(w) }))
	defer web.Close()
	specs := []string{"none", defaultDefense, "regulator"}
	_, clients := startBridged(b, specs)
	for i, spec := range specs {
		b.Run(spec, func(b *testing.B) {
			through := clients[i].browser(b)
			start := time.Now()
			response, err := through.Get(web.URL)
			require.NoError(b, err, "%s", clients[i])
			defer response.Body.Close()
			readFor := func(size int64) time.Duration {
				_, err := io.CopyN(io.Discard, response.Body, size)
				require.NoError(b, err)
				return time.Since(start)
			}
			page, beginning := readFor(1e6), readFor(4e6)
			download(b, response.Body)
			b.ReportMetric(page.Seconds(), "s-to-1MB")
			b.ReportMetric(beginning.Seconds(), "s-to-5MB")
		})
	}
}
