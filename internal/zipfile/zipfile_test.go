package zipfile_test

import (
	"archive/zip"
	"bytes"
	"hash/crc32"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/zipfile"
)

func TestDeclaredSizesAndChecksums(t *testing.T) {
	sum := crc32.ChecksumIEEE([]byte("data"))
	for want, header := range map[string]zip.FileHeader{
		"":                             {CompressedSize64: 4, UncompressedSize64: 4, CRC32: sum},
		"checksum":                     {CompressedSize64: 4, UncompressedSize64: 4, CRC32: sum + 1},
		"declares 5 bytes":             {CompressedSize64: 4, UncompressedSize64: 5},
		"declares 1073741824 bytes":    {CompressedSize64: 4, UncompressedSize64: 1 << 30, Method: zip.Deflate},
		"packed into 1000000, which a": {CompressedSize64: 1e6, UncompressedSize64: 1e6},
	} {
		var file bytes.Buffer
		w := zip.NewWriter(&file)
		header.Name = "member"
		member, err := w.CreateRaw(&header)
		require.NoError(t, err)
		_, err = member.Write([]byte("data"))
		require.NoError(t, err)
		require.NoError(t, w.Close())

		var data []byte
		archive, err := zipfile.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err == nil {
			data, err = zipfile.ReadAll(archive.File[0])
		}
		if want == "" {
			require.NoError(t, err)
			assert.Equal(t, "data", string(data))
		} else {
			assert.ErrorContains(t, err, want)
		}
	}
}
