package filetree

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

const (
	// maxWindow bounds the memory that a stream may ask its decoder for. xz -9 asks for 64 MB, and zstd --long for 128.
	maxWindow = 256 << 20
	// Past freeBytes, a stream may be maxRatio times its source. Padded float64 arrays reach about 1,000 under xz.
	freeBytes = 64 << 20
	maxRatio  = 5000
)

type compression struct {
	name, signature string
	open            func(io.Reader) (io.ReadCloser, error)
}

var compressions = []compression{
	{"gzip", "\x1f\x8b\x08", func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }},
	{"bzip2", "BZh", func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }},
	{"xz", "\xfd7zXZ\x00", func(r io.Reader) (io.ReadCloser, error) {
		decoder, err := xz.NewReader(r, maxWindow)
		return io.NopCloser(decoder), err
	}},
	{"zstd", "\x28\xb5\x2f\xfd", func(r io.Reader) (io.ReadCloser, error) {
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}},
}

func compressionOf(head []byte) (compression, bool) {
	for _, c := range compressions {
		if bytes.HasPrefix(head, []byte(c.signature)) {
			return c, true
		}
	}
	return compression{}, false
}

func (c compression) decompress(r io.Reader) (io.ReadCloser, error) {
	source := &counter{Reader: r}
	decoder, err := c.open(source)
	if err != nil {
		return nil, damaged(c.name, err)
	}
	return &expansion{ReadCloser: decoder, name: c.name, source: source}, nil
}

// damaged does not wrap the cause, so that no reader takes a broken stream for a file that is merely cut short.
func damaged(name string, cause error) error {
	return fmt.Errorf("truncated or damaged %s data: %s", name, cause.Error())
}

type counter struct {
	io.Reader
	bytes int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	return n, err
}

// expansion reads a stream that is decoded from source, and refuses one that outgrows it beyond reason.
type expansion struct {
	io.ReadCloser
	name   string
	source *counter
	bytes  int64
}

func (e *expansion) Read(p []byte) (int, error) {
	if e.bytes > freeBytes+maxRatio*e.source.bytes {
		return 0, fmt.Errorf("%d bytes of %s data expand to %d, and the limit is %d times", e.source.bytes, e.name, e.bytes, maxRatio)
	}
	n, err := e.ReadCloser.Read(p)
	e.bytes += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(e.name, err)
	}
	return n, err
}
