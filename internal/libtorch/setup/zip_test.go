//go:build linux

package setup

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/libtorch/internal/faketorch"
)

// fakeZip has PyTorch's layout, and any extra entries.
func fakeZip(t *testing.T, version string, extra ...*zip.FileHeader) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, file := range faketorch.Files(version) {
		entry, err := writer.Create("libtorch/" + name)
		require.NoError(t, err)
		_, err = entry.Write(file.Data)
		require.NoError(t, err)
	}
	for _, header := range extra {
		_, err := writer.CreateHeader(header)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return archive.Bytes()
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func sending(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"`+digest(content)+`"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

// breakingOff sends the content's first bytes, but promises more.
func breakingOff(content []byte, after int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", `"`+digest(content)+`"`)
		w.Header().Set("Content-Length", fmt.Sprint(max(len(content), after+1)))
		_, _ = w.Write(content[:after])
	}
}

// serve answers each request with the next handler, and returns its address.
func serve(t *testing.T, handlers ...http.HandlerFunc) string {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers[requests.Add(1)-1](w, r)
	}))
	t.Cleanup(func() {
		server.Close()
		assert.Len(t, handlers, int(requests.Load()), "requests")
	})
	return server.URL
}

func TestZipIsInstalledOnceOverHTTPS(t *testing.T) {
	m := newMachine(t)
	archive := fakeZip(t, "2.10.0", &zip.FileHeader{Name: "libtorch/share/"})
	server := httptest.NewTLSServer(sending(archive))
	defer server.Close()
	client.Transport = server.Client().Transport
	var last [2]int64
	opts := Options{URL: server.URL, SHA256: strings.ToUpper(digest(archive)), Progress: func(done, total int64) { last = [2]int64{done, total} }}

	assert.True(t, m.succeed(opts).Installed)
	assert.Equal(t, [2]int64{int64(len(archive)), int64(len(archive))}, last)
	assert.Empty(t, m.calls("micromamba"))
	left, _ := filepath.Glob(m.cache.Path("libtorch", "*.part*"))
	assert.Empty(t, left)

	server.Close()
	assert.False(t, m.succeed(opts).Installed)
	assert.False(t, m.succeed(Options{}).Installed)
}

func TestWithoutCondaTheZipIsPyTorchs(t *testing.T) {
	assert.Equal(t, "https://download.pytorch.org/libtorch/cu128/libtorch-shared-with-deps-2.10.0%2Bcu128.zip", officialURL(true))
	if runtime.GOARCH == "amd64" {
		m := newMachine(t)
		m.remove(m.path("bin/micromamba"))
		m.fail(Options{}, `/libtorch/cpu/libtorch-shared-with-deps-2.10.0%2Bcpu.zip": `+errOffline.Error())
	}
}

func TestDownloadResumes(t *testing.T) {
	archive, replaced := fakeZip(t, "2.10.0"), fakeZip(t, "2.9.0")
	for name, test := range map[string]struct {
		first http.HandlerFunc
		asks  string
	}{
		"in the middle":    {breakingOff(archive, 100), "bytes=100-"},
		"at the end":       {breakingOff(archive, len(archive)), fmt.Sprintf("bytes=%d-", len(archive))},
		"of a new version": {breakingOff(replaced, 200), "bytes=200-"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			opts := Options{SHA256: digest(archive), URL: serve(t, test.first, func(w http.ResponseWriter, r *http.Request) {
				assert.Equal(t, test.asks, r.Header.Get("Range"))
				sending(archive)(w, r)
			})}
			m.fail(opts, "run set-up again to resume")
			assert.Equal(t, "2.10.0", m.succeed(opts).Libtorch.Version)
		})
	}
}

func TestBadDownloadsLeaveNothing(t *testing.T) {
	link := &zip.FileHeader{Name: "libtorch/link"}
	link.SetMode(fs.ModeSymlink)
	good := fakeZip(t, "2.10.0")
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found":              http.NotFound,
		"not a valid zip file":       sending([]byte("<html>")),
		"too old":                    sending(fakeZip(t, "1.6.0")),
		`entry "../escaped"`:         sending(fakeZip(t, "2.10.0", &zip.FileHeader{Name: "../escaped"})),
		`entry "libtorch/link"`:      sending(fakeZip(t, "2.10.0", link)),
		"must be https":              http.RedirectHandler("ftp://127.0.0.1/", http.StatusFound).ServeHTTP,
		"SHA-256 is " + digest(good): sending(good),
	} {
		t.Run(want, func(t *testing.T) {
			m := newMachine(t)
			opts := Options{URL: serve(t, handler)}
			if strings.HasPrefix(want, "SHA-256") {
				opts.SHA256 = digest(nil)
			}
			m.fail(opts, want)
			left, _ := filepath.Glob(m.cache.Path("libtorch", "*"))
			assert.Empty(t, left)
		})
	}
}

func TestPlainHTTPIsForLoopbackOnly(t *testing.T) {
	for address, allowed := range map[string]bool{
		"https://example.test/a.zip": true, "http://localhost:1/": true, "http://127.0.0.1/": true, "http://[::1]:1/": true,
		"http://example.test/": false, "http://127.0.0.1.example.test/": false, "http://192.0.2.1/": false, "file:///a.zip": false,
	} {
		parsed, err := url.Parse(address)
		require.NoError(t, err)
		assert.Equal(t, allowed, checkSecure(parsed) == nil, address)
	}
}
