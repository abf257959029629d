package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Kind says what a frame carries.
type Kind byte

// The controller starts a call, and the agent ends it with exactly one Result or Failed.
const (
	Call   Kind = iota + 1 // to the agent: a Request; to a door, after a line that holds its Ticket
	Cancel                 // to the agent: stop this call
	Data                   // to the agent: a chunk of an opened file
	End                    // to the agent: the file ends here; a payload is the reason that it could not be read
	Ack                    // either way: AckEvery chunks of this stream were consumed

	Result  // to the controller: the module's result
	Failed  // to the controller: why the door has no result to give
	Stdout  // to the controller: a chunk of live output
	Stderr  // likewise
	Fetched // to the controller: a chunk of the file being fetched
	Open    // to the controller: send, on this stream, the file whose index is the payload, in decimal
	Close   // to the controller: the rest of this stream is not wanted

	Leave // to a door: the run has ended, so it is no longer to be announced

	Withdraw // to a door: do not begin this call if it still waits for another, nor any that follows it
	Begun    // from a door: this call, which waited for another, has been started
)

// What the Stream of a Result says.
const (
	MayHaveChanged uint32 = iota
	Untouched             // the call is known to have left every machine as it was
	PlainChange           // from a door: it changed at most one file, which has no say in who may log in
)

// What the Stream of a Failed says.
const (
	WorkerLost   uint32 = iota // the worker ended while it had the call
	WorkerDenied               // no worker could be started, so nothing has run
	LoginStuck                 // likewise, and the error is the login's
	OtherRuns                  // nothing has run, for the sake of the runs that the payload lists: see Claim
	NotBegun                   // nothing has run, since the call was withdrawn, or the one before it ended badly
)

const (
	// MaxMessage bounds a request and a result.
	MaxMessage = 256 << 20
	// MaxChunk bounds every other payload.
	MaxChunk = 64 << 10

	headerSize = 13
)

// ErrProtocol marks anything that the other end must not have sent.
var ErrProtocol = errors.New("protocol violation")

// Frame is one message. Stream names an opened file, or qualifies a Result or a Failed.
type Frame struct {
	Kind    Kind
	Call    uint32
	Stream  uint32
	Payload []byte
}

// Write sends f with one call of w.Write, so that a small frame is one packet.
func Write(w io.Writer, f Frame) error {
	b := make([]byte, 0, headerSize+len(f.Payload))
	b = append(b, byte(f.Kind))
	b = binary.BigEndian.AppendUint32(b, f.Call)
	b = binary.BigEndian.AppendUint32(b, f.Stream)
	b = binary.BigEndian.AppendUint32(b, uint32(len(f.Payload)))
	_, err := w.Write(append(b, f.Payload...))
	return err
}

// Read takes the next frame from r.
func Read(r io.Reader) (Frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return Frame{}, err
	}
	f := Frame{Kind: Kind(header[0]), Call: binary.BigEndian.Uint32(header[1:]), Stream: binary.BigEndian.Uint32(header[5:])}
	size := int64(binary.BigEndian.Uint32(header[9:]))
	limit := int64(MaxChunk)
	if f.Kind == Call || f.Kind == Result {
		limit = MaxMessage
	}
	switch {
	case f.Kind < Call || f.Kind > Begun:
		return Frame{}, fmt.Errorf("%w: a frame of unknown kind %d", ErrProtocol, f.Kind)
	case size > limit:
		return Frame{}, fmt.Errorf("%w: a frame of %d bytes, where the limit is %d", ErrProtocol, size, limit)
	}
	// Memory follows the bytes that arrive, not the size that a header claims.
	for have := int64(0); have < size; have = int64(len(f.Payload)) {
		more := int(min(size-have, max(MaxChunk, 7*have)))
		f.Payload = slices.Grow(f.Payload, more)[:int(have)+more]
		if _, err := io.ReadFull(r, f.Payload[have:]); err != nil {
			return f, err
		}
	}
	return f, nil
}
