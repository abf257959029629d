package recording

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/bom"
)

const (
	longestHeader = 64 << 10
	longestLine   = 256 << 20
	pollInterval  = 100 * time.Millisecond
)

// Reader reads one recording. It evaluates nothing and runs nothing.
type Reader struct {
	file    *os.File
	in      *bufio.Reader
	header  header
	number  int    // of the last whole line
	partial []byte // of the next
	longest int
	damaged bool

	passwords []string // of vaults
}

// Open checks that a file is a recording, in a format that this program knows.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file, in: bufio.NewReaderSize(file, 256<<10), longest: longestHeader}
	line, err := r.line()
	for err == nil && len(line) == 0 {
		line, err = r.line()
	}
	_ = json.Unmarshal(bom.Trim(line), &r.header) // the switch says what is wrong
	switch _, unreadable := errors.AsType[*os.PathError](err); {
	case unreadable:
	case r.header.Type == string(event.TypeRun):
		err = fmt.Errorf("%s is the output of --ui json, not a recording; make one with --record FILE", path)
	case r.header.Type != headerType || r.header.Version < 1:
		err = fmt.Errorf("%s is not a playhead recording; 'playhead runs' shows those that are kept", path)
	case r.header.Version > formatVersion:
		err = fmt.Errorf("%s is a recording of version %d, and this playhead reads up to version %d; open it with a newer one",
			path, r.header.Version, formatVersion)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	r.longest = longestLine
	return r, nil
}

// Close is for a Reader whose events are not read.
func (r *Reader) Close() { r.file.Close() }

// NeedsVault reports whether some of what is sealed so far takes a vault's password.
func (r *Reader) NeedsVault() bool {
	if info, err := r.file.Stat(); err != nil || !info.Mode().IsRegular() {
		return false
	}
	scan := &Reader{in: bufio.NewReaderSize(io.NewSectionReader(r.file, 0, math.MaxInt64), 256<<10), longest: longestLine}
	for {
		line, err := scan.line()
		switch sealed := isOfType(line, sealedType); {
		case err != nil, scan.number == 2 && !sealed:
			return false
		case sealed && bytes.Contains(line, []byte(`"vault":true`)):
			return true
		}
	}
}

// UseVaultPasswords gives the passwords to unseal with.
func (r *Reader) UseVaultPasswords(passwords []string) { r.passwords = passwords }

func isOfType(line []byte, kind string) bool {
	return bytes.HasPrefix(line, []byte(`{"type":"`+kind+`"`))
}

// line gives the next whole line, which is good until the next call. At the end, a part of one is kept.
func (r *Reader) line() ([]byte, error) {
	for {
		piece, err := r.in.ReadSlice('\n')
		if err != nil || r.partial != nil {
			r.partial = append(r.partial, piece...)
			piece = r.partial
		}
		switch {
		case len(piece) > r.longest:
			return nil, fmt.Errorf("the line is longer than %d MB", r.longest>>20)
		case err == nil:
			r.partial = nil
			r.number++
			return bytes.TrimSpace(piece), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}

// Events reads the recording, and closes it. With follow, it waits for more while the writer lives. If the
// recording stops short, the last event is a notice that says why, and what was in flight.
func (r *Reader) Events(ctx context.Context, follow bool) <-chan event.Event {
	out := make(chan event.Event, 512)
	go func() {
		defer close(out)
		defer r.file.Close()
		send := func(e *event.Event) bool { return event.Send(ctx, out, e) }
		if notice := r.read(ctx, follow, send); notice != nil {
			send(notice)
		}
	}()
	return out
}

// Damaged reports, once the events have ended, whether a line could not be read. Being cut off is not damage.
func (r *Reader) Damaged() bool { return r.damaged }

func (r *Reader) read(ctx context.Context, follow bool, send func(*event.Event) bool) (notice *event.Event) {
	latest, inFlight, done := r.header.Time, map[string]string{}, false
	u := unpacker{decoder: newDecoder(), passwords: r.passwords, take: func(e *event.Event) {
		latest = e.Time
		switch e.Type {
		case event.TypeStart:
			inFlight[e.Host] = e.Task
		case event.TypeResult:
			delete(inFlight, e.Host)
		}
		done = done || !send(e) || e.Type == event.TypeEnd
	}}
	short := func(why string) *event.Event {
		return &event.Event{Type: event.TypeNotice, Time: latest, Message: why + describeFlight(inFlight)}
	}
	for alive := true; !done; {
		line, err := r.line()
		if errors.Is(err, io.EOF) {
			switch {
			case json.Valid(r.partial): // an editor may have taken the last newline
				line = r.partial
				r.partial = nil
				err = nil
			case !alive:
				return short("the recording stops here: its writer died, or could write no more")
			case !beingWritten(r.file):
				alive = false // but it may have written since the last read
				continue
			case !follow:
				return short("the run is still going; watch it with --follow")
			default:
				select {
				case <-time.After(pollInterval):
					continue
				case <-ctx.Done():
					return nil
				}
			}
		}
		if err == nil && len(line) == 0 {
			continue
		}
		if err == nil {
			err = u.unpack(line)
		}
		if err != nil {
			r.damaged = true
			return short(fmt.Sprintf("%s:%d: the recording is damaged, so the rest is left out: %v", r.file.Name(), r.number, err))
		}
	}
	r.damaged = u.damaged
	return nil
}

func describeFlight(inFlight map[string]string) string {
	hosts := map[string][]string{}
	for _, host := range slices.Sorted(maps.Keys(inFlight)) {
		hosts[inFlight[host]] = append(hosts[inFlight[host]], host)
	}
	var parts []string
	for _, task := range slices.Sorted(maps.Keys(hosts)) {
		parts = append(parts, "'"+task+"' on "+event.Names(hosts[task]))
	}
	if parts == nil {
		return ""
	}
	return ". In flight: " + strings.Join(parts, "; ")
}
