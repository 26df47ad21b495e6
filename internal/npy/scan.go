package npy

import (
	"fmt"
	"io"
)

// blockBytes is how much is read at a time.
const blockBytes = 1 << 18

// scan reads the data as n pieces of a size, and calls visit with each. The bytes are valid until the next call.
func (a *Array) scan(n, size int, visit func(i int, piece []byte) error) error {
	source, err := a.open()
	if err != nil {
		return err
	}
	defer source.Close()
	if _, err := io.CopyN(io.Discard, source, a.offset); err != nil {
		return fmt.Errorf("reading the header: %w", err)
	}
	perBlock := max(min(n, blockBytes/max(size, 1)), 1)
	read := func(first int, buffer []byte) block {
		pieces := min(perBlock, n-first)
		if buffer == nil {
			buffer = make([]byte, perBlock*size)
		}
		got, err := io.ReadFull(source, buffer[:pieces*size])
		if err != nil {
			err = fmt.Errorf("truncated or damaged: it declares %d bytes of data, but there are %d: %w", n*size, first*size+got, err)
		} else if first+pieces == n {
			_, err = io.Copy(io.Discard, source) // a zip member checks its checksum only when it is read to the end
		}
		return block{buffer, first, pieces, err}
	}
	use := func(b block) error {
		for i := 0; b.err == nil && i < b.pieces; i++ {
			b.err = visit(b.first+i, b.data[i*size:][:size])
		}
		return b.err
	}
	if n <= perBlock {
		return use(read(0, nil))
	}

	// One core reads and inflates while another visits.
	const buffers = 4
	free, full := make(chan []byte, buffers), make(chan block, buffers)
	for range buffers {
		free <- nil
	}
	go func() {
		defer close(full)
		for first := 0; first < n; first += perBlock {
			buffer, wanted := <-free
			if !wanted {
				return
			}
			full <- read(first, buffer)
		}
	}()
	for b := range full {
		if err != nil {
			continue // until the reader has let go of the source
		}
		if err = use(b); err != nil {
			close(free)
		} else {
			free <- b.data
		}
	}
	return err
}

// block is some pieces of an array's data, from the first on.
type block struct {
	data          []byte
	first, pieces int
	err           error
}
