package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/flynn/noise"

	"github.com/frugal-wf/frugal/dataset"
)

// The handshake is Noise NK, and then one frame:
//
//	client: e, es
//	bridge: e, ee, its defence's ID
//	client: a frame with its defence's ID
//
// Anyone can replay the first message, so the bridge trusts a client only after the frame.
const (
	prologue    = "frugal transport 1"
	messageRoom = FrameSize - keySize - tagSize
	maxID       = messageRoom - headerSize
)

var suite = noise.NewCipherSuite(noise.DH25519, noise.CipherChaChaPoly, noise.HashSHA256)

var (
	// ErrHandshake means that the other end has another key, or does not speak this protocol.
	ErrHandshake = errors.New("the handshake failed: the key is wrong, or the other end is not a frugal transport of this version")
	// ErrDefenseMismatch means that the two ends were given different defences, settings or model files.
	ErrDefenseMismatch = errors.New("the two ends disagree on the defence")
)

// ClientConfig says what a client connects to.
type ClientConfig struct {
	// Bridge is the key that the other end must hold.
	Bridge PublicKey
	// Defense must be the one that the bridge runs.
	Defense Defense
	// Observe, if set, is called for each frame after the handshake, as it leaves or arrives. It is for measurements.
	// Calls for the two directions may overlap, and the connection waits for each.
	Observe func(direction dataset.Direction, dummy bool)
}

// Client opens a defended connection over link, which it takes over and closes if it fails. ctx bounds only the handshake.
func Client(ctx context.Context, link net.Conn, cfg ClientConfig) (*Conn, error) {
	keys, err := handshake(ctx, link, cfg.Defense, func() (ciphers, string, error) { return greet(link, cfg.Bridge, cfg.Defense.ID) })
	if err != nil {
		return nil, err
	}
	return newConn(link, keys, newSchedule(cfg.Defense, true), new(memory), cfg.Observe), nil
}

// Bridge accepts clients, whose queues share one limit on memory. It must not be changed or copied once in use.
type Bridge struct {
	// Key is what the bridge proves itself with.
	Key *Key
	// Defense is run on every connection.
	Defense Defense

	memory memory
}

// Accept answers a client on link, which it takes over and closes if it fails. ctx bounds only the handshake.
// It waits for the client, so call it in a goroutine for each link.
func (b *Bridge) Accept(ctx context.Context, link net.Conn) (*Conn, error) {
	keys, err := handshake(ctx, link, b.Defense, func() (ciphers, string, error) { return answer(link, b.Key, b.Defense.ID) })
	if err != nil {
		return nil, err
	}
	return newConn(link, keys, newSchedule(b.Defense, false), &b.memory, nil), nil
}

type ciphers struct{ send, receive *noise.CipherState }

// handshake runs one end's exchange within the time limit, and compares the defences.
func handshake(ctx context.Context, link net.Conn, defense Defense, exchange func() (keys ciphers, theirID string, err error)) (_ ciphers, err error) {
	defer func() {
		if err != nil {
			link.Close()
		}
	}()
	if err := defense.check(); err != nil {
		return ciphers{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	keepOpen := context.AfterFunc(ctx, func() { link.Close() })
	keys, theirID, err := exchange()
	switch {
	case !keepOpen():
		return ciphers{}, fmt.Errorf("the handshake did not finish: %w", ctx.Err())
	case err != nil:
		return ciphers{}, fmt.Errorf("%w (%v)", ErrHandshake, err) //nolint:errorlint // an io.EOF in the chain would pass for a clean end
	case theirID != defense.ID:
		return ciphers{}, fmt.Errorf("%w: this one runs %q, and the other %q", ErrDefenseMismatch, defense.ID, theirID)
	}
	return keys, nil
}

// greet is the client's part.
func greet(link io.ReadWriter, bridge PublicKey, id string) (keys ciphers, theirID string, err error) {
	state, err := noise.NewHandshakeState(noise.Config{
		CipherSuite: suite, Pattern: noise.HandshakeNK, Prologue: []byte(prologue), Initiator: true, PeerStatic: bridge[:],
	})
	if err != nil {
		return keys, "", err
	}
	if _, err := writeMessage(link, state, ""); err != nil {
		return keys, "", err
	}
	if keys, theirID, err = readMessage(link, state); err != nil {
		return keys, "", err
	}
	frame := idFrame(id)
	if err := seal(keys.send, frame); err != nil {
		return keys, "", err
	}
	_, err = link.Write(frame)
	return keys, theirID, err
}

// answer is the bridge's part.
func answer(link io.ReadWriter, key *Key, id string) (keys ciphers, theirID string, err error) {
	if key == nil || key.private == nil {
		return keys, "", errors.New("the bridge was given no key")
	}
	state, err := noise.NewHandshakeState(noise.Config{
		CipherSuite: suite, Pattern: noise.HandshakeNK, Prologue: []byte(prologue),
		StaticKeypair: noise.DHKey{Private: key.private.Bytes(), Public: key.private.PublicKey().Bytes()},
	})
	if err != nil {
		return keys, "", err
	}
	if _, _, err := readMessage(link, state); err != nil {
		return keys, "", err
	}
	if keys, err = writeMessage(link, state, id); err != nil {
		return keys, "", err
	}
	frame := make([]byte, FrameSize)
	if _, err := io.ReadFull(link, frame); err != nil {
		return keys, "", err
	}
	h, err := unseal(keys.receive, frame)
	return keys, string(h.data(frame)), err
}

func idFrame(id string) []byte {
	frame := make([]byte, FrameSize)
	copy(header{length: uint16(len(id))}.put(frame), id)
	return frame
}

// writeMessage returns the bridge's ciphers, if the message is the last.
func writeMessage(link io.Writer, state *noise.HandshakeState, id string) (keys ciphers, err error) {
	message, toBridge, toClient, err := state.WriteMessage(nil, idFrame(id)[:messageRoom])
	if err == nil {
		_, err = link.Write(message)
	}
	return ciphers{toClient, toBridge}, err
}

// readMessage returns the client's ciphers, if the message is the last.
func readMessage(link io.Reader, state *noise.HandshakeState) (keys ciphers, id string, err error) {
	message, frame := make([]byte, FrameSize), make([]byte, FrameSize)
	if _, err := io.ReadFull(link, message); err != nil {
		return keys, "", err
	}
	if _, keys.send, keys.receive, err = state.ReadMessage(frame[:0], message); err != nil {
		return keys, "", err
	}
	h, err := parseHeader(frame)
	return keys, string(h.data(frame)), err
}
