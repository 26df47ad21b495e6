package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

var client = &http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= 10 {
		return errors.New("too many redirects")
	}
	return checkSecure(next.URL)
}}

// partial is the path of a download that may be unfinished. Beside it lies the server's name for that version of the
// file, so that two versions are never spliced together.
type partial string

func (p partial) versionFile() string { return string(p) + ".version" }

// resumePoint returns the bytes held and their version, or zero if the download must start afresh.
func (p partial) resumePoint() (offset int64, version string) {
	line, _ := os.ReadFile(p.versionFile())
	version = strings.TrimSpace(string(line))
	if info, err := os.Stat(string(p)); err == nil && version != "" {
		return info.Size(), version
	}
	return 0, ""
}

func (p partial) discard() {
	_ = os.Remove(string(p))
	_ = os.Remove(p.versionFile())
}

// download completes part, asking only for the bytes that it lacks.
func (j *job) download(ctx context.Context, address string, part partial) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept-Encoding", "identity") // offsets count the file's own bytes
	offset, version := part.resumePoint()
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		request.Header.Set("If-Range", version)
	}
	j.Log.Info("downloading libtorch", "url", request.URL.Redacted(), "from_byte", offset)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	switch status := response.StatusCode; {
	case status == http.StatusRequestedRangeNotSatisfiable && offset > 0:
		return nil // there is nothing past what we hold
	case status == http.StatusPartialContent && offset > 0:
	case status == http.StatusOK:
		offset = 0
		part.discard()
		if err := writeLine(part.versionFile(), cmp.Or(response.Header.Get("ETag"), response.Header.Get("Last-Modified"))); err != nil {
			return err
		}
	default:
		return fmt.Errorf("downloading %s: %s", request.URL.Redacted(), response.Status)
	}

	file, err := os.OpenFile(string(part), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	progress := &meter{report: j.Progress, done: offset, total: -1}
	if response.ContentLength >= 0 {
		progress.total = offset + response.ContentLength
	}
	_, err = io.Copy(io.MultiWriter(file, progress), response.Body)
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("the download stopped after %d bytes; run set-up again to resume it: %w", progress.done, err)
	}
	return nil
}

// meter counts the bytes written to it.
type meter struct {
	report      func(done, total int64)
	done, total int64
}

func (m *meter) Write(p []byte) (int, error) {
	m.done += int64(len(p))
	if m.report != nil {
		m.report(m.done, m.total)
	}
	return len(p), nil
}
