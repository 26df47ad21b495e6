// Package filetree reads the files of a folder or an archive in place, whether they are compressed or not.
package filetree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// File is a file on disk or a member of an archive.
type File struct {
	// Name is its slash-separated path below the root of the walk, without a suffix of compression.
	Name string
	// Path names it in messages.
	Path string
	// open returns the bytes as they are stored. Bytes that allow random access come as a section.
	open func() (io.ReadCloser, error)
	// transient is set for a member of a tar archive, which can be opened only during its visit.
	transient bool
}

// OnDisk returns the file at a path, named by the path's last element.
func OnDisk(path string) File { return onDisk(path, filepath.Base(path)) }

func onDisk(path, name string) File {
	return File{Name: WithoutCompression(name), Path: path, open: func() (io.ReadCloser, error) {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		info, err := f.Stat()
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
		return section{io.NewSectionReader(f, 0, info.Size()), f}, nil
	}}
}

type section struct {
	*io.SectionReader
	io.Closer
}

func openSection(r io.ReaderAt, offset, size int64) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		return section{io.NewSectionReader(r, offset, size), io.NopCloser(nil)}, nil
	}
}

// HeadBytes is how much of a file is looked at to tell what it is.
const HeadBytes = 4096

// Content is an open file. Reading it gives the bytes from the start, decompressed.
type Content struct {
	File
	io.Reader
	// Head is the first HeadBytes bytes, or all if there are fewer.
	Head []byte
	// plain is the content, if it is stored as it is.
	plain *io.SectionReader
	// stored and decoder are closed in reverse order. The decoder may be nil.
	stored, decoder io.Closer
}

// Open recognises compression by its signature. Its errors name the file.
func (f File) Open() (*Content, error) {
	stored, err := f.open()
	if err != nil {
		return nil, f.Wrap(err)
	}
	c := &Content{File: f, stored: stored}
	if err := c.start(stored); err != nil {
		_ = c.Close()
		return nil, f.Wrap(err)
	}
	return c, nil
}

// Wrap puts the file's path before an error, unless the system has named it already. It keeps nil as it is.
func (f File) Wrap(err error) error {
	if known, ok := errors.AsType[*os.PathError](err); err == nil || ok && known.Path == f.Path {
		return err
	}
	return fmt.Errorf("%s: %w", f.Path, err)
}

func (c *Content) start(stored io.Reader) error {
	if err := c.peek(stored); err != nil {
		return err
	}
	method, compressed := compressionOf(c.Head)
	if !compressed {
		if s, ok := stored.(section); ok {
			c.plain = s.SectionReader
		}
		return nil
	}
	decoder, err := method.decompress(c.Reader)
	if err != nil {
		return err
	}
	c.decoder = decoder
	if err := c.peek(decoder); err != nil {
		return err
	}
	if _, again := compressionOf(c.Head); again {
		return errors.New("it is compressed twice; unpack it once")
	}
	return nil
}

func (c *Content) peek(r io.Reader) error {
	// io.ReadFull would not tell a short file from a truncated stream.
	head := bytes.NewBuffer(make([]byte, 0, HeadBytes+bytes.MinRead))
	_, err := head.ReadFrom(io.LimitReader(r, HeadBytes))
	c.Head, c.Reader = head.Bytes(), io.MultiReader(head, r)
	return err
}

// Close releases the file.
func (c *Content) Close() error {
	if c.decoder != nil {
		_ = c.decoder.Close() // reading has reported what there is to report
	}
	return c.stored.Close()
}

// IsPlain reports whether Section needs no copy.
func (c *Content) IsPlain() bool { return c.plain != nil }

// Section gives random access to content that has not been read yet, until it or the spool is closed.
// Content that is not stored as it is goes into the spool.
func (c *Content) Section(spool *Spool) (*io.SectionReader, error) {
	if c.plain != nil {
		return c.plain, nil
	}
	return spool.Add(c)
}

// Keep returns the file in a form that can be opened after its visit, until the spool is closed.
func (c *Content) Keep(spool *Spool) (File, error) {
	if !c.transient {
		return c.File, nil
	}
	kept, err := spool.Add(c)
	if err != nil {
		return File{}, err
	}
	return File{Name: c.Name, Path: c.Path, open: openSection(kept, 0, kept.Size())}, nil
}

// WithoutCompression returns a name as File.Name has it.
func WithoutCompression(name string) string {
	switch suffix := path.Ext(name); strings.ToLower(suffix) {
	case ".gz", ".bz2", ".xz", ".zst", ".zstd":
		return strings.TrimSuffix(name, suffix)
	case ".tgz", ".tbz2", ".txz", ".tzst":
		return strings.TrimSuffix(name, suffix) + ".tar"
	}
	return name
}
