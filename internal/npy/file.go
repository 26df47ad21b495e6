package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Magic starts every npy file.
const Magic = "\x93NUMPY"

// maxHeader is the longest header that NumPy itself reads.
const maxHeader = 10000

// The header is a Python dict literal with three keys. Python 2 puts an L after long integers.
var (
	descrField   = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([^'"]+)['"]`)
	fortranField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([0-9L,\s]*)\)`)
	digits       = regexp.MustCompile(`[0-9]+`)
)

// ReadHeader reads the start of an npy file and returns its header and the offset of its data.
// The data of an Object array is a pickle.
func ReadHeader(r io.Reader) (Header, int64, error) {
	lead := make([]byte, len(Magic)+2)
	if _, err := io.ReadFull(r, lead); err != nil || string(lead[:len(Magic)]) != Magic {
		return Header{}, 0, errors.New("truncated or not a NumPy array: it does not start as an npy file does")
	}
	version, lengthBytes := lead[len(Magic)], 4
	switch version {
	case 1:
		lengthBytes = 2
	case 2, 3:
	default:
		return Header{}, 0, fmt.Errorf("npy version %d is not supported", version)
	}
	var length [4]byte
	if _, err := io.ReadFull(r, length[:lengthBytes]); err != nil {
		return Header{}, 0, fmt.Errorf("truncated npy header: %w", err)
	}
	declared := binary.LittleEndian.Uint32(length[:])
	if declared > maxHeader {
		return Header{}, 0, fmt.Errorf("the npy header declares %d bytes, and the limit is %d", declared, maxHeader)
	}
	text := make([]byte, declared)
	if n, err := io.ReadFull(r, text); err != nil {
		return Header{}, 0, fmt.Errorf("truncated npy header: it declares %d bytes, but there are %d: %w", declared, n, err)
	}
	h, err := parseHeader(string(text))
	return h, int64(len(lead) + lengthBytes + len(text)), err
}

func parseHeader(text string) (Header, error) {
	descr, fortran, shape := descrField.FindStringSubmatch(text), fortranField.FindStringSubmatch(text), shapeField.FindStringSubmatch(text)
	if descr == nil || fortran == nil || shape == nil {
		return Header{}, fmt.Errorf("the npy header %.120q does not describe a plain array", strings.TrimSpace(text))
	}
	dtype, err := ParseDType(descr[1])
	if err != nil {
		return Header{}, err
	}
	h := Header{DType: dtype, Fortran: fortran[1] == "True"}
	for _, field := range digits.FindAllString(shape[1], -1) {
		size, err := strconv.Atoi(field)
		if err != nil {
			return Header{}, fmt.Errorf("the shape (%.120s) is impossible", shape[1])
		}
		h.Shape = append(h.Shape, size)
	}
	return h, nil
}
