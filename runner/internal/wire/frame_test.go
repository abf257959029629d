package wire

import (
	"bytes"
	"errors"
	"io"
	"testing"
)

func FuzzWhatIsReadIsWhatWasWritten(f *testing.F) {
	for _, frame := range []Frame{{Kind: Ack, Call: 1, Stream: 2}, {Kind: Result, Call: 1 << 31, Payload: make([]byte, MaxChunk+1)}} {
		var b bytes.Buffer
		if err := Write(&b, frame); err != nil {
			f.Fatal(err)
		}
		f.Add(b.Bytes())
	}
	f.Add([]byte("Welcome to web1\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		frame, err := Read(bytes.NewReader(input))
		if err != nil {
			return
		}
		var again bytes.Buffer
		if err := Write(&again, frame); err != nil || !bytes.HasPrefix(input, again.Bytes()) {
			t.Errorf("%q was read as %+v", input, frame)
		}
	})
}

func TestBadFrames(t *testing.T) {
	header := func(kind Kind, size string) string {
		return string(rune(kind)) + "\x00\x00\x00\x01\x00\x00\x00\x00" + size
	}
	for input, want := range map[string]error{
		header(0, "\x00\x00\x00\x00"):                ErrProtocol,
		header(Begun+1, "\x00\x00\x00\x00"):          ErrProtocol,
		header(Stdout, "\x00\x01\x00\x01"):           ErrProtocol,
		header(Result, "\x10\x00\x00\x01"):           ErrProtocol,
		header(Result, "\x00\x00\x00\x09") + "short": io.ErrUnexpectedEOF,
		header(Result, "\x10\x00\x00\x00") + "short": io.ErrUnexpectedEOF,
	} {
		if _, err := Read(bytes.NewReader([]byte(input))); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", input, err, want)
		}
	}
}
