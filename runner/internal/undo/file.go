package undo

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"playhead/runner/internal/wire"
	"playhead/runner/seal"
	"playhead/templating"
)

// A store's file is a line that names its format, and then sealed frames. The first has the caller's header, and needs no
// vault's password. Each later one has a record.
const (
	formatName = "playhead undo "
	formatLine = formatName + "1\n"
)

// Life is how long a store is kept after it was last written to.
const Life = 7 * 24 * time.Hour

// ErrInUse says that another process has the store.
var ErrInUse = errors.New("it is running, or is being undone")

// record is one frame, as JSON. Do not change the names.
type record struct {
	// Opened and Closed enclose what one process wrote.
	Opened bool `json:"opened,omitempty"`
	Closed bool `json:"closed,omitempty"`
	// BeganLate says that a release which kept no changes began the run.
	BeganLate bool `json:"began_late,omitempty"`

	Change *Change          `json:"change,omitempty"`
	Writes []wire.PathWrite `json:"writes,omitempty"`
	At     int64            `json:"at,omitempty"`    // wire.Kept's
	After  int              `json:"after,omitempty"` // the last change that was known when this one's task was sent

	// Notified and Restored are about the change with this ID.
	ID       int         `json:"id,omitempty"`
	Notified []string    `json:"notified,omitempty"`
	Restored []wire.Name `json:"restored,omitempty"`

	// Hidden has digests of paths that a no_log task has written.
	Hidden    []string   `json:"hidden,omitempty"`
	Delegated *Delegated `json:"delegated,omitempty"`
	Learned   *learned   `json:"learned,omitempty"`
	Role      *role      `json:"role,omitempty"`

	Approval *Approval `json:"approval,omitempty"` // of the run itself, if it is an undo
	UndoneBy int       `json:"undone_by,omitempty"`
}

// position is where a record is in the file.
type position struct {
	frame  int
	offset int64
}

// file is a store's file. One process at a time holds it.
type file struct {
	path      string
	key       *seal.Key
	sealer    *seal.Sealer
	passwords func() []string // of vaults: those to try

	open *os.File // nil while it is let go of
	end  position
}

// ReadHeader gives the header of the store at a path, whoever has it open.
func ReadHeader(path string) ([]byte, error) {
	open, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer open.Close()
	f := &file{passwords: func() []string { return nil }}
	header, _, err := f.start(open)
	return header, err
}

// start reads as far as the header.
func (f *file) start(open *os.File) (header []byte, frames *seal.Reader, err error) {
	if f.key, err = seal.FindKey(); err != nil {
		return nil, nil, err
	}
	in := bufio.NewReader(io.NewSectionReader(open, 0, math.MaxInt64))
	line, _ := in.ReadSlice('\n') // whatever went wrong, it is not the line
	if string(line) != formatLine {
		if strings.HasPrefix(string(line), formatName) {
			return nil, nil, seal.ErrNewer
		}
		return nil, nil, seal.ErrDamaged
	}
	frames = seal.NewReader(in, seal.NewOpener(f.key, f.passwords()))
	if header, err = frames.Next(); errors.Is(err, io.EOF) {
		err = seal.ErrDamaged
	}
	return header, frames, err
}

func (f *file) take(flags int) error {
	open, err := os.OpenFile(f.path, os.O_RDWR|os.O_APPEND|syscall.O_NOFOLLOW|flags, 0o600)
	if err != nil {
		return err
	}
	if err := seal.Lock(open, ErrInUse); err != nil {
		open.Close()
		return err
	}
	f.open = open
	return nil
}

func (f *file) release() {
	if f.open != nil {
		seal.Release(f.open)
		f.open = nil
	}
}

// load takes the file, and reads every record.
func (f *file) load(each func(*record, position)) error {
	if err := f.take(0); err != nil {
		return err
	}
	_, frames, err := f.start(f.open)
	for err == nil {
		f.end = position{frames.Frames, int64(len(formatLine)) + frames.Size}
		var r *record
		if r, err = next(frames); err == nil {
			each(r, f.end)
		}
	}
	if errors.Is(err, io.EOF) {
		err = f.dropCutFrame()
	}
	if err != nil {
		f.release()
	}
	return err
}

func (f *file) dropCutFrame() error {
	if info, err := f.open.Stat(); err != nil || info.Size() == f.end.offset {
		return err
	}
	return f.open.Truncate(f.end.offset)
}

func next(frames *seal.Reader) (*record, error) {
	data, err := frames.Next()
	if err != nil {
		return nil, err
	}
	r := &record{}
	if json.Unmarshal(data, r) != nil {
		return nil, seal.ErrDamaged
	}
	return r, nil
}

func (f *file) create(header []byte) (err error) {
	if f.key, err = seal.MakeKey(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	if err := f.take(os.O_CREATE | os.O_EXCL); err != nil {
		return err
	}
	if _, err := f.open.WriteString(formatLine); err != nil {
		return err
	}
	return f.appendWith(seal.NewSealer(f.key, nil), header)
}

// takeAgain is for a run that goes on after its end, as it does when the operator steps back.
func (f *file) takeAgain() error {
	if err := f.take(0); err != nil {
		return err
	}
	if info, err := f.open.Stat(); err != nil || info.Size() != f.end.offset {
		f.release()
		return cmp.Or(err, errors.New("another process has gone on with the run"))
	}
	return nil
}

func (f *file) append(data []byte, vault *templating.Vault) error {
	if f.sealer == nil {
		f.sealer = seal.NewSealer(f.key, vault.UsedPasswords)
	}
	return f.appendWith(f.sealer, data)
}

func (f *file) appendWith(sealer *seal.Sealer, data []byte) (err error) {
	if err := seal.NewWriter(f.open, sealer, f.end.frame).Append(data); err != nil {
		return err
	}
	f.end.frame++
	f.end.offset, err = f.open.Seek(0, io.SeekCurrent)
	return err
}

// reader reads single records. It is for one goroutine.
type reader struct {
	open   *os.File
	opener *seal.Opener
}

func (f *file) reader() (*reader, error) {
	open, err := os.Open(f.path)
	return &reader{open, seal.NewOpener(f.key, f.passwords())}, err
}

func (r *reader) read(at position) (*record, error) {
	frames := seal.NewReader(io.NewSectionReader(r.open, at.offset, math.MaxInt64-at.offset), r.opener)
	frames.Frames = at.frame
	return next(frames)
}
