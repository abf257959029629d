package state

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/spill"
)

const (
	wholeResults = 16 << 20 // how many bytes of large results stay in memory as they are
	largeResult  = 4 << 10
	keptOfField  = 512 // bytes at each end
)

// Abridger bounds the memory that a run's results take. It is for one goroutine.
type Abridger struct {
	kept  int
	store spill.Store
}

// Original is a result that has left memory.
type Original struct {
	piece *spill.Piece
	size  int
}

// Abridge cuts the middle out of the long fields of a large result, once many have come. It then gives the original, for
// FoldAbridged, and otherwise nil. A message, such as debug's, stays whole.
func (a *Abridger) Abridge(e *event.Event) *Original {
	if e.Type != event.TypeResult || len(e.Result) < largeResult || e.Detail != nil && e.Detail.Show {
		return nil
	}
	if a.kept+len(e.Result) <= wholeResults {
		a.kept += len(e.Result)
		return nil
	}
	var fields map[string]abridgedField
	if json.Unmarshal(e.Result, &fields) != nil {
		return nil
	}
	original := &Original{a.store.Put(e.Result), len(e.Result)}
	e.Result, _ = json.Marshal(fields) // it was JSON just now
	return original
}

// abridgedField is a value of a result. A long one becomes a text with its two ends.
type abridgedField struct{ json.RawMessage }

func (f *abridgedField) UnmarshalJSON(value []byte) (err error) {
	if len(value) < 3*keptOfField {
		f.RawMessage = bytes.Clone(value)
		return nil
	}
	text := Text(value)
	kept := min(keptOfField, len(text)/2)
	// The checksum keeps hosts whose results differ only in the middle from being grouped.
	gap := fmt.Sprintf("\n… %d kB more when this result is selected alone (checksum %08x) …\n", len(text)/1000, crc32.ChecksumIEEE(value))
	f.RawMessage, err = json.Marshal(strings.ToValidUTF8(text[:kept]+gap+text[len(text)-kept:], ""))
	return err
}

// FoldAbridged is Fold for an event that Abridge has seen. original is what that gave.
func (r *Run) FoldAbridged(e *event.Event, original *Original) {
	r.Fold(e)
	if original == nil {
		return
	}
	if row := r.rows[e.Row]; row != nil && row.Play.Host(e.Host).Member() {
		row.edit(row.Play.Host(e.Host)).turn(e.Item).original = original
	}
}

// SetAside is how many bytes Whole has to read back.
func (t Turn) SetAside() int {
	if t.original == nil {
		return 0
	}
	return t.original.size
}

// Whole gives the turn with all of its result. If the disk fails, that stays abridged.
func (t Turn) Whole() Turn {
	if t.original == nil {
		return t
	}
	if result, err := t.original.piece.Read(); err == nil {
		t.Result, t.original = result, nil
	}
	return t
}
