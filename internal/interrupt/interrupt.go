// Package interrupt lets a context end the reading of a long file.
package interrupt

import (
	"context"
	"io"
)

// Reader returns a reader that fails with ctx's error once ctx has ended.
func Reader(ctx context.Context, r io.Reader) io.Reader { return reader{ctx, r} }

type reader struct {
	ctx    context.Context
	source io.Reader
}

func (r reader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.source.Read(p)
}
