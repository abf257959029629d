package recording

import (
	"bytes"
	"encoding/json"
	"errors"

	"playhead/runner/event"
	"playhead/runner/seal"
)

// unpacker turns a recording's lines into events. Where a frame opens, its events stand in for the public ones.
type unpacker struct {
	decoder   *decoder
	passwords []string
	take      func(*event.Event)

	opener  *seal.Opener
	frames  int
	hosts   []string     // of the latest play
	skip    int          // how many lines the last frame still stands for
	sealed  *event.Event // the notice that something stays sealed
	told    bool
	damaged bool
	event   event.Event
}

func (u *unpacker) unpack(line []byte) error {
	if u.skip > 0 {
		u.skip--
		return nil
	}
	if isOfType(line, sealedType) { // which is too long to decode twice
		return u.unpackFrame(line)
	}
	if err := u.decoder.decode(line, &u.event); err != nil {
		return err
	}
	switch u.event.Type {
	case sealedType:
		return u.unpackFrame(line)
	case cellsType:
		events, err := readCells(line, u.hosts)
		for i := range events {
			u.take(&events[i])
		}
		return err
	}
	u.pass()
	return nil
}

// pass hands on the event that was just decoded.
func (u *unpacker) pass() {
	if u.event.Play != nil {
		u.hosts = u.event.Play.Hosts
	}
	if u.sealed != nil && !u.told && u.event.Type != event.TypeRun {
		u.told = true
		u.take(u.sealed)
	}
	u.take(&u.event)
}

func (u *unpacker) unpackFrame(line []byte) error {
	var f frame
	if err := json.Unmarshal(line, &f); err != nil {
		return err
	}
	whole, err := u.open(f.Data)
	u.frames++
	if err != nil {
		u.damaged = u.damaged || errors.Is(err, seal.ErrDamaged)
		if u.sealed == nil {
			u.sealed = &event.Event{Type: event.TypeNotice, Time: f.Time, Kind: event.KindSealed, Message: "what this run did not print stays sealed: " + err.Error()}
		}
		return nil
	}
	u.skip = f.Lines
	for line := range bytes.Lines(whole) {
		if err := u.decoder.decode(bytes.TrimSpace(line), &u.event); err != nil {
			return err
		}
		u.pass()
	}
	return nil
}

func (u *unpacker) open(data []byte) ([]byte, error) {
	if u.opener == nil {
		key, err := seal.FindKey()
		if err != nil {
			return nil, err
		}
		u.opener = seal.NewOpener(key, u.passwords)
	}
	return u.opener.Open(u.frames, data)
}
