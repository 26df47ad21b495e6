package pickle

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// program is a pickle in the form that gopickle reads safely and correctly.
type program struct {
	code []byte
	// buffers are the large byte strings, left in the file, and runs of numbers.
	// The code fetches them in order, as out-of-band buffers.
	buffers []any
}

// The opcodes that rewrite treats specially, by their names in Python's pickletools.
const (
	opMark        = '('
	opStop        = '.'
	opAppend      = 'a'
	opAppends     = 'e'
	opBinFloat    = 'G'
	opBinInt      = 'J'
	opBinInt2     = 'M'
	opString      = 'S'
	opUnicode     = 'V'
	opBinInt1     = 'K'
	opLong1       = 0x8a
	opLong4       = 0x8b
	opBinUnicode8 = 0x8d
	opFrame       = 0x95
	opNextBuffer  = 0x97
)

// largeBytes is the length from which a byte string stays in the file. No label or key is this long.
const largeBytes = 4096

// operand says what follows an opcode.
type operand struct {
	known bool
	lines int  // lines of text
	fixed int  // bytes
	count int  // bytes of a length, which that many bytes follow
	raw   bool // the counted bytes may be an array's data
}

var operands = func() (table [256]operand) {
	for opcodes, op := range map[string]operand{
		"(.012NQRabd}el]ost)u\x81\x85\x86\x87\x88\x89\x8f\x90\x91\x92\x93\x94\x98": {},

		"FILPSVgp":   {lines: 1},
		"ci":         {lines: 2},
		"Khq\x80":    {fixed: 1},
		"M":          {fixed: 2},
		"Jjr":        {fixed: 4},
		"G\x95":      {fixed: 8},
		"UC\x8a\x8c": {count: 1},
		"X\x8b":      {count: 4},
		"\x8d":       {count: 8},
		"TB":         {count: 4, raw: true},
		"\x8e\x96":   {count: 8, raw: true},
	} {
		op.known = true
		for _, opcode := range []byte(opcodes) {
			table[opcode] = op
		}
	}
	return table
}()

// rewrite copies a pickle opcode by opcode. gopickle allocates whatever length a file declares, holds every array in
// memory, and does not undo protocol 0's escapes; so lengths are checked, large data is left out, and text is decoded here.
func rewrite(file *io.SectionReader) (program, error) {
	w := rewriter{file: file, r: bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), 2*runBytes)}
	var used usage
	for {
		start := w.offset
		opcode, err := w.copyInstruction()
		if err == nil {
			err = used.count(opcode)
		}
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return program{}, truncatedError{fmt.Errorf("truncated pickle: it stops unfinished after %d bytes", file.Size())}
		case err != nil:
			return program{}, fmt.Errorf("pickle opcode 0x%02x%s at byte %d: %w", opcode, missingOpcodes[opcode], start, err)
		case opcode != opStop:
		case w.offset < file.Size():
			return program{}, fmt.Errorf("%d bytes follow the end of the pickle; save one object per file", file.Size()-w.offset)
		default:
			return w.program, nil
		}
	}
}

// truncatedError says that a pickle is sound as far as it goes.
type truncatedError struct{ error }

// missingOpcodes names the opcodes that Python has and that mean nothing without the program that wrote them.
var missingOpcodes = map[byte]string{0x82: " (EXT1)", 0x83: " (EXT2)", 0x84: " (EXT4)", opNextBuffer: " (NEXT_BUFFER)"}

type rewriter struct {
	program
	file   *io.SectionReader
	r      *bufio.Reader
	offset int64 // of r in file
	// numbers is reused from run to run.
	numbers numberRun
}

func (w *rewriter) copyInstruction() (opcode byte, err error) {
	start := len(w.code)
	if err := w.copyBytes(1); err != nil {
		return 0, err
	}
	opcode = w.code[start]
	switch op := operands[opcode]; {
	case !op.known:
		err = errors.New("not supported, or the file is not a pickle")
	case opcode == opMark && w.packNumbers(start):
		return opAppend, nil
	case op.count > 0:
		err = w.copyCounted(start, op)
	case op.lines > 0:
		err = w.copyLines(start, op.lines)
	default:
		err = w.copyBytes(op.fixed)
	}
	if opcode == opFrame { // only a hint for buffering, and no longer true
		w.code = w.code[:start]
	}
	return opcode, err
}

func (w *rewriter) copyBytes(n int) error {
	w.offset += int64(n)
	if n == 1 {
		b, err := w.r.ReadByte()
		w.code = append(w.code, b)
		return err
	}
	w.code = append(w.code, make([]byte, n)...)
	_, err := io.ReadFull(w.r, w.code[len(w.code)-n:])
	return err
}

func (w *rewriter) copyCounted(start int, op operand) error {
	if err := w.copyBytes(op.count); err != nil {
		return err
	}
	var field [8]byte
	copy(field[:], w.code[start+1:])
	length, left := binary.LittleEndian.Uint64(field[:]), w.file.Size()-w.offset
	switch opcode := w.code[start]; {
	case length > uint64(left):
		return truncatedError{fmt.Errorf("truncated or damaged: it declares %d bytes, but only %d follow", length, left)}
	case opcode == opLong4 && length >= largeBytes: // gopickle would take quadratic time
		return fmt.Errorf("an integer of %d bytes is too long", length)
	case opcode == opLong1 && length == 0: // Python 2's 0L, on which gopickle panics
		w.code[start] = opBinInt1
		return nil
	case !op.raw || length < largeBytes:
		return w.copyBytes(int(length))
	}
	w.code = append(w.code[:start], opNextBuffer)
	w.buffers = append(w.buffers, io.NewSectionReader(w.file, w.offset, int64(length)))
	w.offset += int64(length)
	w.r.Reset(io.NewSectionReader(w.file, w.offset, w.file.Size()-w.offset))
	return nil
}

func (w *rewriter) copyLines(start, lines int) error {
	for range lines {
		line, err := w.r.ReadString('\n')
		if err != nil {
			return err
		}
		w.offset += int64(len(line))
		// Python 2 on Windows writes CRLF to a file that was opened as text.
		text := strings.TrimSuffix(line[:len(line)-1], "\r")
		var decoded []byte
		switch w.code[start] {
		case opString:
			decoded, err = unescapeString(text)
		case opUnicode:
			decoded, err = unescapeUnicode(line[:len(line)-1])
		default:
			w.code = append(append(w.code, text...), '\n')
			continue
		}
		if err != nil {
			return err
		}
		// gopickle turns this opcode's bytes into a Go string as they are.
		w.code = binary.LittleEndian.AppendUint64(append(w.code[:start], opBinUnicode8), uint64(len(decoded)))
		w.code = append(w.code, decoded...)
	}
	return nil
}

// unescapeString decodes Python 2's repr of a byte string.
func unescapeString(text string) ([]byte, error) {
	if len(text) < 2 || text[0] != text[len(text)-1] || !strings.ContainsAny(text[:1], `'"`) {
		return nil, errors.New("the string is not quoted")
	}
	var decoded []byte
	for rest := text[1 : len(text)-1]; rest != ""; {
		r, multibyte, tail, err := strconv.UnquoteChar(rest, text[0])
		if err != nil || multibyte {
			return nil, fmt.Errorf("bad escape at %.10q", rest)
		}
		decoded, rest = append(decoded, byte(r)), tail
	}
	return decoded, nil
}

// unescapeUnicode decodes Python's raw-unicode-escape, which is Latin-1 with \u and \U escapes, to UTF-8.
func unescapeUnicode(text string) ([]byte, error) {
	var decoded []byte
	for text != "" {
		r, tail := rune(text[0]), text[1:]
		if strings.HasPrefix(text, `\u`) || strings.HasPrefix(text, `\U`) {
			var err error
			if r, _, tail, err = strconv.UnquoteChar(text, 0); err != nil {
				return nil, fmt.Errorf("bad escape at %.10q", text)
			}
		}
		decoded, text = utf8.AppendRune(decoded, r), tail
	}
	return decoded, nil
}
