package seal

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"syscall"
)

// In a file of frames, each follows its length and a checksum of that length. Without the checksum, a damaged length
// would pass for the end of a file that was cut off.
const headSize = 8

// Lock takes a file for this process alone. It gives inUse if another has it.
func Lock(file *os.File, inUse error) error {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return inUse
	}
	return err
}

// Release unlocks and closes a file. Closing alone would leave the lock with a child process that is just being started.
func Release(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	file.Close()
}

// Writer appends frames to a file.
type Writer struct {
	out    io.Writer
	sealer *Sealer
	next   int
}

// NewWriter appends to a file that holds so many frames already.
func NewWriter(out io.Writer, sealer *Sealer, frames int) *Writer {
	return &Writer{out, sealer, frames}
}

// Append seals data as one frame, and sends it in one write.
func (w *Writer) Append(data []byte) error {
	if len(data) > MaxData {
		return errors.New("too much data for one sealed frame")
	}
	frame := w.sealer.Seal(w.next, data)
	w.next++
	head := binary.BigEndian.AppendUint32(nil, uint32(len(frame)))
	head = binary.BigEndian.AppendUint32(head, crc32.ChecksumIEEE(head))
	_, err := w.out.Write(append(head, frame...))
	return err
}

// Reader reads what a Writer wrote.
type Reader struct {
	// Frames and Size count the whole frames read so far. To append to a file that was cut off, truncate it to Size.
	Frames int
	Size   int64

	in     *bufio.Reader
	opener *Opener
}

// NewReader starts at the first frame.
func NewReader(in io.Reader, opener *Opener) *Reader {
	return &Reader{in: bufio.NewReader(in), opener: opener}
}

// Next gives the next frame's data, or io.EOF after the last whole one.
func (r *Reader) Next() ([]byte, error) {
	head := make([]byte, headSize)
	if _, err := io.ReadFull(r.in, head); err != nil {
		return nil, cutIsEnd(err)
	}
	if crc32.ChecksumIEEE(head[:4]) != binary.BigEndian.Uint32(head[4:]) {
		return nil, r.endOr(ErrDamaged, head)
	}
	var frame bytes.Buffer // it grows only as far as the file really goes
	if _, err := io.CopyN(&frame, r.in, int64(binary.BigEndian.Uint32(head))); err != nil {
		return nil, cutIsEnd(err)
	}
	data, err := r.opener.Open(r.Frames, frame.Bytes())
	if r.Frames > 0 && errors.Is(err, ErrOtherKey) { // a file has one key
		err = ErrDamaged
	}
	if err != nil {
		return nil, r.endOr(err, frame.Bytes()[max(0, frame.Len()-headSize):])
	}
	r.Frames++
	r.Size += int64(headSize + frame.Len())
	return data, nil
}

// endOr gives io.EOF if only zeros follow, which is what a power cut leaves of a file's last blocks.
func (r *Reader) endOr(problem error, lastRead []byte) error {
	rest, err := io.ReadAll(r.in)
	if err != nil {
		return err
	}
	if len(bytes.Trim(lastRead, "\x00"))+len(bytes.Trim(rest, "\x00")) == 0 {
		return io.EOF
	}
	return problem
}

func cutIsEnd(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return io.EOF
	}
	return err
}
