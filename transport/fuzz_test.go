package transport

import (
	"bytes"
	"io"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// FuzzFrames gives one end frames from a peer that has the keys, between writes and pauses.
func FuzzFrames(f *testing.F) {
	const stepSize = 1 + headerSize
	f.Add(false, uint8(0), []byte{0, byte(flagOutside | flagStart), 0, 0, 0, 0, 0, 1, 9, 0, 2, 31, 0, 0, 0, 0, 3, byte(flagEnd), 0, 0, 0, 0, 0, 0})
	f.Add(true, uint8(3), []byte{7, byte(flagOutside | flagWanted), 0, 0, 0, 0, 0, 0, 200, byte(flagEOF | flagClosing), 0, 0, 0, 0, 0, 0})
	all := everyDefense(f)
	f.Fuzz(func(t *testing.T, isClient bool, defense uint8, steps []byte) {
		s, now, written, sent := newSchedule(all[int(defense)%len(all)], isClient), time.Unix(1, 0), 0, 0
		for ; len(steps) >= stepSize && s.err == nil; steps = steps[stepSize:] {
			now = now.Add(time.Duration(steps[0]>>2) * 100 * time.Millisecond)
			s.advance(now, true)
			if size := int(steps[0]&3) * 400; size > 0 && !s.closing {
				s.write(size)
				written += size
			}
			frame := make([]byte, FrameSize)
			copy(frame, steps[1:stepSize])
			h, err := parseHeader(frame)
			if err != nil {
				return
			}
			require.LessOrEqual(t, len(h.data(frame)), PayloadSize)
			s.receive(h)
			s.settle()
			for len(s.orders) > 0 && s.err == nil {
				sent += int(s.next().length)
			}
			if s.err != nil {
				require.Contains(t, []error{errOutOfTurn, errNoCredit}, s.err)
			} else if !s.closing {
				require.Equal(t, written, sent+s.unsent)
			}
			require.LessOrEqual(t, s.told, s.waiting())
		}
	})
}

// FuzzHandshake gives each end bytes in place of the other's. With the random source fixed, a recorded handshake is
// valid, and nothing else may be.
func FuzzHandshake(f *testing.F) {
	f.Add(true, 0, []byte{})
	f.Add(false, 0, []byte{})
	f.Add(true, 3, []byte{1})
	f.Add(false, FrameSize+40, []byte{0xff, 0xff})
	f.Fuzz(func(t *testing.T, atClient bool, offset int, change []byte) {
		cryptotest.SetGlobalRandom(t, 1)
		key, err := NewKey()
		require.NoError(t, err)
		run := func(client bool, input []byte) (output []byte, id string, err error) {
			var written bytes.Buffer
			link := struct {
				io.Reader
				io.Writer
			}{bytes.NewReader(input), &written}
			if client {
				cryptotest.SetGlobalRandom(t, 2)
				_, id, err = greet(link, key.Public(), "id")
			} else {
				cryptotest.SetGlobalRandom(t, 3)
				_, id, err = answer(link, key, "id")
			}
			return written.Bytes(), id, err
		}
		first, _, _ := run(true, nil)
		valid, _, _ := run(false, first)
		if !atClient {
			valid, _, _ = run(true, valid)
		}
		input := bytes.Clone(valid)
		copy(input[uint(offset)%uint(len(input)):], change)

		if _, id, err := run(atClient, input); bytes.Equal(input, valid) {
			require.NoError(t, err)
			assert.Equal(t, "id", id)
		} else {
			require.Error(t, err)
		}
	})
}
