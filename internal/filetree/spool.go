package filetree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// maxBytes is the size of the largest member of an archive, and of all that a Spool holds.
const maxBytes = 128 << 30

// Spool gives random access to streams by copying them into one temporary file. It is safe for concurrent use.
type Spool struct {
	ctx  context.Context
	mu   sync.Mutex
	file *os.File
	size int64
}

// NewSpool returns a Spool that stops copying when ctx is done. It makes its file only when it is needed.
func NewSpool(ctx context.Context) *Spool { return &Spool{ctx: ctx} }

// Add copies the rest of r.
func (s *Spool) Add(r io.Reader) (*io.SectionReader, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		file, err := os.CreateTemp("", "frugal-spool-*")
		if err != nil {
			return nil, fmt.Errorf("unpacking it needs a temporary file: %w", err)
		}
		s.file = file
		_ = os.Remove(file.Name()) // where an open file may be removed, not even a crash leaves it behind
	}
	for start := s.size; s.size <= maxBytes; {
		if err := s.ctx.Err(); err != nil {
			return nil, err
		}
		n, err := io.CopyN(s.file, r, 1<<24)
		if s.size += n; errors.Is(err, io.EOF) {
			return io.NewSectionReader(s.file, start, s.size-start), nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("it unpacks to more than the limit of %d GB", maxBytes>>30)
}

// Close discards everything that was added.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
