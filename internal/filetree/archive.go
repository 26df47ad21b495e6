package filetree

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/frugal-wf/frugal/internal/zipfile"
)

// IsZip reports whether the content starts as a zip archive does.
func (c *Content) IsZip() bool { return bytes.HasPrefix(c.Head, []byte("PK\x03\x04")) }

// IsArchive reports whether the content is a tar or zip archive. The oldest tar format has no signature, only its suffix.
func (c *Content) IsArchive() bool {
	const signatureAt = 257
	return c.IsZip() || bytes.HasPrefix(c.Head[min(signatureAt, len(c.Head)):], []byte("ustar")) || path.Ext(c.Name) == ".tar"
}

// WalkArchive visits the members of a tar or zip archive. Nothing is ever written under a member's name.
func WalkArchive(ctx context.Context, c *Content, spool *Spool, v Visitor) error {
	return v.run(ctx, func(w *walk) error {
		if c.IsZip() {
			return c.Wrap(w.listZip(c, spool))
		}
		return c.Wrap(w.listTar(c))
	})
}

// member returns a member without its content. Windows's tools write backslashes.
func member(archive *Content, name string) File {
	name = strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(name, `\`, "/")), "/")
	return File{Name: WithoutCompression(name), Path: archive.Path + ":" + name}
}

func (w *walk) listZip(c *Content, spool *Spool) error {
	data, err := c.Section(spool)
	if err != nil {
		return err
	}
	archive, err := zipfile.Open(data, data.Size())
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		f := member(c, entry.Name)
		f.open = openZipMember(entry)
		if ok, err := w.admits(f.Name, entry.Mode()); err != nil {
			return err
		} else if ok {
			w.start(f)
		}
	}
	return nil
}

func openZipMember(entry *zip.File) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		const encrypted = 1
		if entry.Flags&encrypted != 0 {
			return nil, errors.New("it is encrypted; unpack the archive with its password")
		}
		if entry.UncompressedSize64 > maxBytes {
			return nil, errTooLarge(entry.Name, entry.UncompressedSize64)
		}
		content, err := entry.Open()
		if errors.Is(err, zip.ErrAlgorithm) {
			return nil, fmt.Errorf("zip method %d is not read, only deflate; unpack the archive first", entry.Method)
		}
		return content, err
	}
}

func errTooLarge(name string, size uint64) error {
	return fmt.Errorf("member %q declares %d bytes, and the limit is %d GB", name, size, maxBytes>>30)
}

// bufferedBytes is the size up to which a tar member is copied, so that its visit can run beside the walk.
const bufferedBytes = 8 << 20

func (w *walk) listTar(c *Content) error {
	source := &counter{Reader: bufio.NewReaderSize(c, 1<<16)}
	archive := tar.NewReader(source)
	// Sparse members make a tar archive a kind of compression.
	members := &expansion{ReadCloser: io.NopCloser(archive), name: "tar", source: source}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, source) // the checksum of a compressed stream is at its end
			return err
		}
		if err != nil {
			return damaged("tar", err)
		}
		if header.Size > maxBytes {
			return errTooLarge(header.Name, uint64(header.Size))
		}
		if err := w.tarMember(c, header, members); err != nil {
			return err
		}
	}
}

func (w *walk) tarMember(c *Content, header *tar.Header, content io.ReadCloser) error {
	f := member(c, header.Name)
	f.transient = true
	switch header.Typeflag {
	case tar.TypeXGlobalHeader: // git's note of its commit
		return nil
	case tar.TypeLink, tar.TypeSymlink:
		w.Skip(f.Name, "a link; unpack the archive to read it")
		return nil
	}
	if ok, err := w.admits(f.Name, header.FileInfo().Mode()); !ok {
		return err
	}
	if header.Size > bufferedBytes {
		f.open = func() (io.ReadCloser, error) { return content, nil }
		visited := make(chan struct{})
		w.group.Go(func() error {
			defer close(visited)
			return w.Visit(f)
		})
		<-visited
		return nil
	}
	data := make([]byte, header.Size)
	if _, err := io.ReadFull(content, data); err != nil {
		return fmt.Errorf("member %q declares %d bytes: %w", f.Name, header.Size, err)
	}
	f.open = openSection(bytes.NewReader(data), 0, header.Size)
	w.start(f)
	return nil
}
