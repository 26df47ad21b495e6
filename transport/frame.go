package transport

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/flynn/noise"
)

const (
	// PayloadSize is the most data in one cell. A TLS record with one Tor cell takes 536 or 543 bytes.
	PayloadSize = 543
	// FrameSize is the length of everything on the link, the handshake's messages included.
	FrameSize = plainSize + tagSize

	headerSize = 7
	plainSize  = headerSize + PayloadSize
	tagSize    = 16
)

var errForged = errors.New("a frame was altered, replayed or made up")

type flags uint8

const (
	flagOutside flags = 1 << iota // a lone cell or a signal, of which no machine hears
	flagStart                     // from the client: a load begins, with this note
	flagEnd                       // from the client: the load ended before this frame
	flagWanted                    // from the bridge: it has cells, and no load to send them in
	flagMore                      // the sender has more real cells waiting
	flagEOF                       // the sender's stream has ended
	flagClosing                   // the sender reads no more either
	flagBye                       // the sender's last frame

	flagAnnounced = flagWanted // from the client, with flagStart: the load holds until flagEnd, through pauses
)

func (f flags) has(some flags) bool { return f&some != 0 }

type header struct {
	flags  flags
	length uint16 // of the data
	note   uint32
}

// real reports whether the frame is a real cell. The end of the stream waits in the queue and counts as one.
func (h header) real() bool { return h.length > 0 || h.flags.has(flagEOF) }

// put writes the header into frame, and returns the place for the data.
func (h header) put(frame []byte) (data []byte) {
	frame[0] = byte(h.flags)
	binary.BigEndian.PutUint16(frame[1:], h.length)
	binary.BigEndian.PutUint32(frame[3:], h.note)
	clear(frame[headerSize+h.length : plainSize]) // the buffer last held another connection's frames
	return h.data(frame)
}

func (h header) data(frame []byte) []byte { return frame[headerSize:][:h.length] }

func parseHeader(frame []byte) (header, error) {
	h := header{flags(frame[0]), binary.BigEndian.Uint16(frame[1:]), binary.BigEndian.Uint32(frame[3:])}
	if h.length > PayloadSize {
		return header{}, fmt.Errorf("a frame claims %d bytes of data, and has room for %d", h.length, PayloadSize)
	}
	return h, nil
}

// seal encrypts a frame in place.
func seal(cipher *noise.CipherState, frame []byte) error {
	_, err := cipher.Encrypt(frame[:0], nil, frame[:plainSize])
	return err
}

// unseal decrypts a frame in place. The nonce counts frames, so one that is repeated, dropped or moved fails too.
func unseal(cipher *noise.CipherState, frame []byte) (header, error) {
	if _, err := cipher.Decrypt(frame[:0], nil, frame); err != nil {
		return header{}, errForged
	}
	return parseHeader(frame)
}
