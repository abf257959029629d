package emit

import (
	"bytes"
	"encoding/gob"
	"slices"

	"playhead/runner/lib/spill"
)

// page is a stretch of the log. It holds its events either loose or packed.
type page struct {
	first  int // how many events come before it
	weight int
	loose  []*Masked
	packed *spill.Piece
	// results has the large results of a packed page, by their events' places. They are kept apart because gob would copy each twice.
	results map[int]*spill.Piece
}

// pack gives the page with its events in a store. It overwrites buffer.
func (p *page) pack(store *spill.Store, buffer *bytes.Buffer) *page {
	packed := &page{first: p.first, results: map[int]*spill.Piece{}}
	events := slices.Clone(p.loose) // a subscriber may be reading them
	for i, m := range events {
		if e := m.Event(); e.IsHeavy() && e.Result != nil {
			packed.results[i] = store.Put(e.Result)
			events[i] = new(*m)
			events[i].Result = nil
		}
	}
	buffer.Reset()
	must(gob.NewEncoder(buffer).Encode(events))
	packed.packed = store.Put(buffer.Bytes())
	return packed
}

func (p *page) events() []*Masked {
	if p.packed == nil {
		return p.loose
	}
	packed, err := p.packed.Read()
	must(err)
	var events []*Masked
	must(gob.NewDecoder(bytes.NewReader(packed)).Decode(&events))
	for i, piece := range p.results {
		events[i].Result, err = piece.Read()
		must(err)
	}
	return events
}

// must is for packing and unpacking, which fail only by an error of ours or of the disk.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
