package transport

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAKeyIsMadeOnceAndKeptPrivate(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "key")
	made, err := LoadOrCreateKey(path)
	require.NoError(t, err)
	loaded, err := LoadOrCreateKey(path)
	require.NoError(t, err)
	parsed, err := ParsePublicKey(loaded.Public().String())
	require.NoError(t, err)
	assert.Equal(t, made.Public(), parsed)

	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, files, 1)
	info, err := files[0].Info()
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestKeyFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	// Alice's keys in RFC 7748.
	stored, err := os.ReadFile("../testdata/stored/key-v1.json")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, append(stored, "\r\n"...), 0o600))
	key, err := LoadOrCreateKey(path)
	require.NoError(t, err)
	assert.Equal(t, "hSDwCYkwp1R0i33ctD73Wg2_Og0mOBr066SpjqqbTmo", key.Public().String())

	for content, message := range map[string]string{
		"":                                  "not a bridge key",
		`{"format":1,"private_key":"AAAA"}`: "not a bridge key",
		`{"format":2,"private_key":[{}]}`:   "has format 2",
	} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := LoadOrCreateKey(path)
		require.ErrorContains(t, err, message)
		kept, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, content, string(kept))
	}
}
