// Package zipfile opens zip archives whose declared sizes can be trusted as bounds.
package zipfile

import (
	"archive/zip"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"
)

// maxExpansion is the most that deflate can expand its input.
const maxExpansion = 1032

// Open reads the index of an archive of the given size.
// It refuses one whose members declare more than the archive could hold.
func Open(r io.ReaderAt, size int64) (*zip.Reader, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, fmt.Errorf("truncated or not a zip archive (%d bytes): %w", size, err)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader) // faster than the standard library's
	left := uint64(size)
	for _, member := range archive.File {
		stored, limit := member.CompressedSize64, member.CompressedSize64
		if member.Method != zip.Store {
			limit *= maxExpansion
		}
		if stored > left || member.UncompressedSize64 > limit {
			return nil, fmt.Errorf("member %q declares %d bytes packed into %d, which an archive of %d bytes cannot hold",
				member.Name, member.UncompressedSize64, stored, size)
		}
		left -= stored
	}
	return archive, nil
}

// ReadAll returns the whole of a member, and an error if its checksum is wrong.
func ReadAll(member *zip.File) ([]byte, error) {
	r, err := member.Open()
	if err != nil {
		return nil, fmt.Errorf("member %q: %w", member.Name, err)
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, fmt.Errorf("member %q: %w", member.Name, err)
	}
	return data, nil
}
