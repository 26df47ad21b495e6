package transport

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/frugal-wf/frugal/internal/atomicfile"
)

const keySize = 32

// keyText has no character that a Bridge line would need to escape.
var keyText = base64.RawURLEncoding.Strict()

// PublicKey identifies a bridge. Its clients must know it.
type PublicKey [keySize]byte

// String returns the key as a Bridge line has it.
func (k PublicKey) String() string { return keyText.EncodeToString(k[:]) }

// ParsePublicKey reads what [PublicKey.String] wrote.
func ParsePublicKey(text string) (PublicKey, error) {
	raw, err := keyText.DecodeString(text)
	if err != nil || len(raw) != keySize {
		return PublicKey{}, fmt.Errorf("a key is %d characters of URL-safe base64, and these %d are not one", keyText.EncodedLen(keySize), len(text))
	}
	return PublicKey(raw), nil
}

// Key is a bridge's secret X25519 key.
type Key struct{ private *ecdh.PrivateKey }

// NewKey makes a random key.
func NewKey() (*Key, error) {
	private, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	return &Key{private}, nil
}

// Public returns the half of the key that clients get.
func (k *Key) Public() PublicKey { return PublicKey(k.private.PublicKey().Bytes()) }

const keyFormat = 1

type keyFile struct {
	Format  int    `json:"format"`
	Private []byte `json:"private_key"`
}

// LoadOrCreateKey reads the key at path. If there is no file it first makes one, which only its owner can read.
// A file that cannot be read is an error and stays as it is, since a new key would lock every client out.
func LoadOrCreateKey(path string) (*Key, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := createKey(path); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("cannot save a new key: %w", err)
		}
		content, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, err
	}
	var file keyFile
	// The decoder's own message could quote the secret.
	if err := json.Unmarshal(content, &file); file.Format > keyFormat {
		return nil, fmt.Errorf("%s: the key has format %d, and this program reads format %d", path, file.Format, keyFormat)
	} else if err != nil || file.Format != keyFormat || len(file.Private) != keySize {
		return nil, fmt.Errorf("%s: not a bridge key; restore it, or remove it to get a new key and a new Bridge line", path)
	}
	private, err := ecdh.X25519().NewPrivateKey(file.Private)
	if err != nil {
		return nil, err
	}
	return &Key{private}, nil
}

func createKey(path string) error {
	key, err := NewKey()
	if err != nil {
		return err
	}
	return atomicfile.CreatePrivate(path, func(w io.Writer) error {
		return json.NewEncoder(w).Encode(keyFile{keyFormat, key.private.Bytes()})
	})
}
