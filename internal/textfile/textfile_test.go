package textfile_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/textfile"
)

func TestLinesKeepTheirNumbersAcrossReads(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n", "\r"} {
		text := strings.ReplaceAll("# a comment\n\n"+strings.Repeat(" good \n", 20_000)+"bad", "\n", newline)
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			good := 0
			err := textfile.Lines(r, func(line []byte) error {
				if string(line) != "good" {
					return errors.New("no")
				}
				good++
				return nil
			})
			require.EqualError(t, err, `line 20003 ("bad"): no`)
			assert.Equal(t, 20_000, good)
		}
	}
}

func TestABrokenStreamIsTheErrorAndNotItsLastLine(t *testing.T) {
	broken := errors.New("broken")
	var lines []string
	err := textfile.Lines(io.MultiReader(strings.NewReader("whole\nha"), iotest.ErrReader(broken)), func(line []byte) error {
		lines = append(lines, string(line))
		return nil
	})
	require.ErrorIs(t, err, broken)
	assert.Equal(t, []string{"whole"}, lines)
}
