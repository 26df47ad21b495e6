package pickle

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// python2Array is an int8 array as Python 2 writes it in protocol 0, with every kind of escape.
const python2Array = "cnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(I0\ntS'b'\ntR(I1\n(L2L\nL4L\nt" +
	"cnumpy\ndtype\n(S'i1'\nI0\nI1\ntR(I3\nS'|'\nNNNI-1\nI-1\nI0\ntbI00\n" + `S'\x01\xff\n\t\\\'"A'` + "\ntb."

func load(code string) (Value, error) { return Load(InMemory([]byte(code))) }

func TestPython2Array(t *testing.T) {
	for _, code := range []string{python2Array, strings.ReplaceAll(python2Array, "\n", "\r\n")} {
		value, err := load(code)
		require.NoError(t, err)
		array, ok := value.Array()
		require.True(t, ok)
		assert.Equal(t, []int{2, 4}, array.Shape)
		raw, err := array.ReadAll()
		require.NoError(t, err)
		assert.Equal(t, "\x01\xff\n\t\\'\"A", string(raw))
	}
}

func TestFormsThatGopickleGetsWrong(t *testing.T) {
	value, err := load("Vcaf\xe9\\u000a\\U0001f9c5\n.")
	require.NoError(t, err)
	text, _ := value.Text()
	assert.Equal(t, "café\n🧅", text)

	value, err = load("\x80\x02\x8a\x00.")
	require.NoError(t, err)
	number, ok := value.Number()
	assert.True(t, ok)
	assert.Zero(t, number)
}

func TestLargeBytesStayInTheFile(t *testing.T) {
	p, err := rewrite(InMemory([]byte("\x80\x04B\x00\x20\x00\x00" + strings.Repeat("x", 0x2000) + ".")))
	require.NoError(t, err)
	assert.Equal(t, "\x80\x04\x97.", string(p.code))
	require.Len(t, p.buffers, 1)
	assert.EqualValues(t, 0x2000, p.buffers[0].(*io.SectionReader).Size())
}

var refused = map[string]string{
	"declares 1099511627776 bytes, but only 0 follow": "\x80\x04\x8e\x00\x00\x00\x00\x00\x01\x00\x00",
	"stops unfinished after 11 bytes":                 "\x80\x04\x95\x00\x00\x00\x00\x00\x01\x00\x00",
	"stops unfinished after 0 bytes":                  "",
	"opcode 0xff at byte 2":                           "\x80\x02\xff",
	"opcode 0x82 (EXT1) at byte 2":                    "\x80\x02\x82\x01.",
	"nested deeper than the limit":                    strings.Repeat("(", 1000),
	"holds a os.getcwd":                               "cos\ngetcwd\n(tR.",
	"damaged pickle":                                  "(K\x01d.",
	"3 bytes follow the end":                          "K\x01.K\x02.",
	"declares 10 bytes of data, but there are 8":      strings.Replace(python2Array, "L4L", "L5L", 1),
}

func TestRefused(t *testing.T) {
	for want, code := range refused {
		_, err := load(code)
		assert.ErrorContains(t, err, want)
	}
}

func TestFloodsOfObjectsAreRefused(t *testing.T) {
	for code, want := range map[string]string{"]a": "lists and dicts", "N": "without storing one"} {
		_, err := load(strings.Repeat(code, maxContainers+1) + ".")
		assert.ErrorContains(t, err, want)
	}
}

func TestPackedNumbersReadLikeAnyOthers(t *testing.T) {
	run := "(" + strings.Repeat("K\x01J\xff\xff\xff\xffM\x00\x02G\x3f\xe0\x00\x00\x00\x00\x00\x00", minRun) + "e"
	code := "]" + run + "K\x07a" + run + "."
	p, err := rewrite(InMemory([]byte(code)))
	require.NoError(t, err)
	assert.Len(t, p.buffers, 2)

	value, err := load(code)
	require.NoError(t, err)
	half := slices.Repeat([]float64{1, -1, 512, 0.5}, minRun)
	want := slices.Concat(half, []float64{7}, half)
	numbers, _ := value.AppendNumbers(nil)
	assert.Equal(t, want, numbers)
	assert.Equal(t, len(want), value.Len())
	items, _ := value.Items()
	require.Len(t, items, len(want))
	last, _ := items[len(items)-1].Number()
	assert.Equal(t, 0.5, last)
}

func FuzzLoad(f *testing.F) {
	f.Add(python2Array)
	for _, code := range refused {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		value, _ := load(code)
		if array, ok := value.Array(); ok {
			raw, err := array.ReadAll()
			require.NoError(t, err)
			assert.LessOrEqual(t, len(raw), 2*len(code))
		}
	})
}
