package ledger

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"playhead/runner/seal"
	"playhead/templating"
)

// Life is how long a journal is kept after it was last written to.
const Life = 7 * 24 * time.Hour

// ErrInUse says that another process has the journal.
var ErrInUse = errors.New("it is running, or another process is resuming it")

// Create starts a journal. header is what the caller needs to start the run again, and must hold no password.
func Create(path string, header []byte, vault *templating.Vault, warn func(error)) (*Journal, error) {
	key, err := seal.MakeKey()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err := start(file, key, header); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(path))
	}
	j := newJournal(file, key, 1, vault, warn)
	j.add(&entry{Sitting: &attemptEntry{Boot: bootID()}})
	return j, nil
}

// CreateTemporary starts a journal that lets a run be moved, but not resumed: its file has no name, and its key is not stored.
func CreateTemporary(vault *templating.Vault, warn func(error)) (*Journal, error) {
	file, err := os.CreateTemp("", "playhead-journal-")
	if err != nil {
		return nil, err
	}
	key := seal.TemporaryKey()
	if err := errors.Join(os.Remove(file.Name()), start(file, key, []byte("{}"))); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	j := newJournal(file, key, 1, vault, warn)
	j.temporary = true
	j.add(&entry{Sitting: &attemptEntry{Boot: bootID()}})
	return j, nil
}

func start(file *os.File, key *seal.Key, header []byte) error {
	if err := seal.Lock(file, ErrInUse); err != nil {
		return err
	}
	if _, err := file.WriteString(formatLine); err != nil {
		return err
	}
	return seal.NewWriter(file, seal.NewSealer(key, nil), 0).Append(header)
}

// Stored is a journal that this process alone has opened, to resume its run.
type Stored struct {
	Header []byte

	file *os.File
	key  *seal.Key
}

// Open takes a journal, and reads its header.
func Open(path string) (*Stored, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	s := &Stored{file: file}
	err = seal.Lock(file, ErrInUse)
	if err == nil {
		err = s.readHeader()
	}
	if err != nil {
		seal.Release(file)
		return nil, err
	}
	return s, nil
}

// ReadHeader gives a journal's header, without taking the journal.
func ReadHeader(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s := &Stored{file: file}
	err = s.readHeader()
	return s.Header, err
}

func (s *Stored) readHeader() error {
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	if time.Since(info.ModTime()) > Life {
		return errors.New("its journal has expired: one is kept for 7 days")
	}
	s.key, err = seal.FindKey()
	if err != nil {
		return fmt.Errorf("its journal cannot be opened: %w", err)
	}
	frames, err := s.frames(nil)
	if err != nil {
		return err
	}
	s.Header, err = frames.Next()
	if errors.Is(err, io.EOF) {
		err = seal.ErrDamaged
	}
	if err != nil {
		return fmt.Errorf("its journal cannot be opened: %w", err)
	}
	return nil
}

func (s *Stored) frames(passwords []string) (*seal.Reader, error) {
	in := bufio.NewReaderSize(io.NewSectionReader(s.file, 0, 1<<62), 1<<16)
	line, _ := in.ReadSlice('\n') // whatever went wrong, it is not the line
	switch {
	case string(line) == formatLine, string(line) == firstFormatLine:
		return seal.NewReader(in, seal.NewOpener(s.key, passwords)), nil
	case strings.HasPrefix(string(line), formatName):
		return nil, errors.New("its journal was written by a newer playhead")
	}
	return nil, errors.New("its journal is damaged: it does not begin as one does")
}

// Close lets go of a journal that will not be continued.
func (s *Stored) Close() { seal.Release(s.file) }

// Continue reads the whole journal, and goes on writing it.
func (s *Stored) Continue(vault *templating.Vault, passwords []string, warn func(error)) (*Journal, *Past, error) {
	frames, err := s.frames(passwords)
	if err != nil {
		return nil, nil, err
	}
	past, err := readPast(frames, vault)
	if err != nil {
		return nil, nil, fmt.Errorf("its journal cannot be read: %w", err)
	}
	if err := s.file.Truncate(int64(len(formatLine)) + frames.Size); err != nil {
		return nil, nil, err
	}
	j := newJournal(s.file, s.key, frames.Frames, vault, warn)
	j.added = past.entries
	j.vaults = slices.DeleteFunc(slices.Clone(passwords), func(password string) bool { return !past.vaults[digest(password)] })
	for key, written := range past.Outline {
		j.outline[key] = written.Digest
	}
	attempt := &entry{Sitting: &attemptEntry{Boot: bootID()}}
	past.take(attempt)
	j.add(attempt)
	return j, past, nil
}

// Read gives all that the journal holds by now.
func (j *Journal) Read() (*Past, error) {
	j.write()
	passwords := j.passwords()
	j.writing.Lock()
	defer j.writing.Unlock()
	if j.failed {
		return nil, errors.New("the run's journal could not be written")
	}
	frames, err := (&Stored{file: j.file, key: j.key}).frames(passwords)
	if err != nil {
		return nil, err
	}
	return readPast(frames, j.vault)
}

// Linger keeps a journal's content within reach after Close, even if that removes it, until release is called.
func (j *Journal) Linger() (release func()) {
	if j == nil {
		return func() {}
	}
	j.lingering, _ = os.Open(j.file.Name()) // without it, the run cannot be moved after its end
	return func() { j.lingering.Close() }
}

// reopen takes up a journal that was closed, as a resume does. It says whether the file had to be put back.
func (j *Journal) reopen() (again *Journal, past *Past, wasGone bool, err error) {
	if j.lingering == nil {
		return nil, nil, false, errors.New("this run was not kept, so it cannot be moved once it has ended")
	}
	path := j.file.Name()
	stored, err := Open(path)
	if wasGone = errors.Is(err, fs.ErrNotExist); wasGone {
		if err = putBack(path, j.lingering); err == nil {
			stored, err = Open(path)
		}
	}
	if err != nil {
		return nil, nil, false, fmt.Errorf("cannot move the run: %w", err)
	}
	if again, past, err = stored.Continue(j.vault, j.passwords(), j.warn); err != nil {
		stored.Close()
	}
	return again, past, wasGone, err
}

func putBack(path string, content *os.File) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.NewSectionReader(content, 0, math.MaxInt64))
	return errors.Join(err, file.Close())
}

func readPast(frames *seal.Reader, vault *templating.Vault) (*Past, error) {
	if _, err := frames.Next(); err != nil {
		return nil, err
	}
	past := newPast()
	var rest bytes.Buffer
	decoder := gob.NewDecoder(&rest)
	for {
		frame, err := frames.Next()
		if errors.Is(err, io.EOF) {
			return past, nil
		}
		if err != nil {
			return nil, err
		}
		if len(frame) == 0 {
			return nil, seal.ErrDamaged
		}
		if frame[0] == startsStream {
			decoder = gob.NewDecoder(&rest)
		}
		rest.Write(frame[1:])
		for rest.Len() > 0 {
			e := &entry{}
			if err := errors.Join(decoder.Decode(e), e.decodeValues(vault)); err != nil {
				return nil, fmt.Errorf("%w: %w", seal.ErrDamaged, err)
			}
			past.take(e)
		}
	}
}
