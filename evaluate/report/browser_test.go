package report

import (
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inspector shows the report at a phone's width, and writes down what the browser made of it.
const inspector = `<!DOCTYPE html><link rel="icon" href="data:,"><pre id="seen"></pre><iframe src="/report.html" width="400" onload="
const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
seen.textContent = JSON.stringify({
	Opening: page.querySelector('p').innerText,
	Names: all('.name').map(e => e.textContent),
	Sections: all('section').map(e => e.id),
	Images: all('img').length,
	BrokenImages: all('img').filter(e => !e.naturalWidth).length,
	Active: all('script, [onerror], link, a').length,
	Overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
	Bar: all('.fill')[0].getBoundingClientRect().width / all('.bar')[0].getBoundingClientRect().width,
})"></iframe>`

func findBrowser(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("there is no chromium or google-chrome on PATH to show the page in")
	return ""
}

func TestThePageInABrowser(t *testing.T) {
	browser := findBrowser(t)
	results := hostileResults(t)
	page := read(t, written(t), Page)
	var otherRequests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, known := map[string]string{"/": inspector, "/" + Page: page}[r.URL.Path]
		if !known {
			otherRequests.Add(1)
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = w.Write([]byte(content))
	}))
	defer server.Close()

	profile, err := os.MkdirTemp("", "browser") //nolint:usetesting // the browser's helpers may write there after it ends, which would fail t.TempDir
	require.NoError(t, err)
	defer os.RemoveAll(profile)
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + profile, "--dump-dom", server.URL}
	if os.Geteuid() == 0 { // it does not start as root otherwise
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, args...).Output()
	require.NoError(t, err)

	var seen struct {
		Opening                                string
		Names, Sections                        []string
		Images, BrokenImages, Active, Overflow int
		Bar                                    float64
	}
	match := regexp.MustCompile(`<pre id="seen">(.*?)</pre>`).FindSubmatch(dom)
	require.NotNil(t, match, string(dom))
	require.NoError(t, json.Unmarshal([]byte(html.UnescapeString(string(match[1]))), &seen))
	assert.Equal(t, visible(results.Verdict), seen.Opening)
	assert.Subset(t, seen.Names, []string{markupName, latexName, visible(formulaName)})
	assert.Equal(t, []string{"defences", "notices", "costs", "open-world", "drift", "attacks", "traces", "dummies", "sites", "settings"}, seen.Sections)
	assert.Equal(t, len(chartsOf(&results).all())+1+len(results.Defenses), seen.Images)
	assert.Zero(t, seen.BrokenImages)
	assert.Zero(t, seen.Active)
	assert.Zero(t, seen.Overflow)
	assert.InDelta(t, results.Control.Accuracy, seen.Bar, 0.01)
	assert.Zero(t, otherRequests.Load())
}
