package npy

import "encoding/binary"

// TrimZeros returns raw without the elements at its end whose bytes are all zero.
func (t DType) TrimZeros(raw []byte) []byte {
	const stride = 512 // comparing is vectorised
	var zeros [stride]byte
	end := len(raw)
	for end >= stride && [stride]byte(raw[end-stride:end]) == zeros {
		end -= stride
	}
	for end >= 8 && binary.NativeEndian.Uint64(raw[end-8:]) == 0 {
		end -= 8
	}
	for end > 0 && raw[end-1] == 0 {
		end--
	}
	return raw[:(end+t.Size-1)/t.Size*t.Size]
}

// Signs fills signs, which has a byte for each element, with raw as int8 values. It is several times as fast as Decode,
// and reports false if an element is neither 1 nor -1, or if it has no fast way for the type.
func (t DType) Signs(signs, raw []byte) bool {
	var other uint64 // gains a bit from any other value
	switch t {
	case DType{Kind: Int, Size: 1}:
		const ones = 0x0101010101010101
		copy(signs, raw)
		for ; len(raw) >= 8; raw = raw[8:] {
			x := binary.LittleEndian.Uint64(raw)
			other |= x ^ (x>>7&ones*0xff | ones)
		}
		for _, x := range raw {
			other |= uint64(x ^ byte(int8(x)>>7|1))
		}
	case DType{Kind: Int, Size: 2}:
		for i := range signs {
			x := int16(binary.LittleEndian.Uint16(raw[2*i:]))
			signs[i], other = byte(x), other|uint64(x^(x>>15|1))
		}
	case DType{Kind: Float, Size: 4}:
		for i := range signs {
			x := binary.LittleEndian.Uint32(raw[4*i:])
			signs[i], other = byte(int32(x)>>31|1), other|uint64(x<<1^0x3f800000<<1)
		}
	case DType{Kind: Float, Size: 8}:
		for i := range signs {
			x := binary.LittleEndian.Uint64(raw[8*i:])
			signs[i], other = byte(int64(x)>>63|1), other|(x<<1^0x3ff0000000000000<<1)
		}
	default:
		return false
	}
	return other == 0
}
