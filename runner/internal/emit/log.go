package emit

import (
	"bytes"
	"context"
	"sort"
	"sync"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/spill"
)

const (
	pageSize   = 1024 // events
	loosePages = 128  // the newest pages stay unpacked, so a run of ordinary size never pays for packing
	stalePages = 384  // a page this far back is packed although a stalled subscriber has yet to read it

	// The same three by weight, for events with large results.
	pageWeight  = 2 << 20
	looseWeight = 16 << 20
	staleWeight = 18 << 20
)

// Client tells apart those who subscribe, so that an event can be for one of them alone.
type Client int

// Everyone is who most events are for.
const Everyone Client = 0

// Log is a run's events in sequence. Appending never waits for a subscriber, and a subscriber may start at any time.
type Log struct {
	mu      sync.Mutex // guards the rest; nothing that can block is done under it
	changed sync.Cond  // an event was added, or a page packed
	pages   []*page
	count   int
	closed  bool
	only    map[int]Client // by Seq
	steps   map[int]event.StepKey
	cursors map[*int]bool // how many events each subscriber has taken
	packed  int           // how many pages are
	packing bool
	weight  int // of the loose pages
	spill   spill.Store
}

func newLog() *Log {
	l := &Log{only: map[int]Client{}, steps: map[int]event.StepKey{}, cursors: map[*int]bool{}}
	l.changed.L = &l.mu
	return l
}

// NameRow makes every later event about a row carry this key.
func (l *Log) NameRow(row int, key event.StepKey) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.steps[row] = key
}

// append takes the event over, and gives its Seq.
func (l *Log) append(m *Masked, to Client) int {
	m.Time = time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.packing && l.weight > staleWeight { // large results come faster than they are packed
		l.changed.Wait()
	}
	if l.closed {
		return 0
	}
	if len(l.pages) == 0 {
		l.pages = []*page{{}}
	}
	l.count++
	m.Seq, m.Step = l.count, l.steps[m.Row]
	e := m.Event()
	if e.Unmasked != nil {
		e.Unmasked.Seq = e.Seq
		e.Unmasked.Step = e.Step
		e.Unmasked.Time = e.Time
	}
	if to != Everyone {
		l.only[e.Seq] = to
	}
	last := l.pages[len(l.pages)-1]
	last.loose = append(last.loose, m)
	weight := e.Weight()
	last.weight += weight
	l.weight += weight
	if len(last.loose) == pageSize || last.weight > pageWeight {
		l.pages = append(l.pages, &page{first: l.count})
		l.packSoon()
	}
	l.changed.Broadcast()
	return e.Seq
}

func (l *Log) packSoon() {
	if !l.packing && l.packable() {
		l.packing = true
		go l.pack()
	}
}

// packable reports whether the oldest loose page is worth packing.
func (l *Log) packable() bool {
	behind := len(l.pages) - l.packed
	if l.closed || behind < 2 || behind <= loosePages && l.weight <= looseWeight {
		return false
	}
	for cursor := range l.cursors {
		if *cursor < l.pages[l.packed+1].first {
			return behind > stalePages || l.weight > staleWeight
		}
	}
	return true
}

func (l *Log) pack() {
	var plain bytes.Buffer
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.packable() {
		oldest := l.pages[l.packed]
		l.mu.Unlock()
		packed := oldest.pack(&l.spill, &plain)
		l.mu.Lock()
		l.pages[l.packed] = packed
		l.weight -= oldest.weight
		l.packed++
		l.changed.Broadcast()
	}
	l.packing = false
	l.changed.Broadcast()
}

// Len is the Seq of the latest event.
func (l *Log) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.count
}

// Close ends the log. Later events are dropped.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.changed.Broadcast()
}

// Subscribe gives every event that is for this client, from the first, until the log is closed or ctx ends.
func (l *Log) Subscribe(ctx context.Context, client Client) <-chan event.Event {
	const ahead = 256 // so that a reader can tell from len whether more is waiting
	out, cursor := make(chan event.Event, ahead), new(int)
	l.mu.Lock()
	l.cursors[cursor] = true
	l.mu.Unlock()
	go func() {
		defer close(out)
		stopWaking := context.AfterFunc(ctx, l.wake)
		defer stopWaking()
		defer l.forget(cursor)
		for events := l.next(ctx, cursor); events != nil; events = l.next(ctx, cursor) {
			for _, m := range events {
				if e := m.Event(); l.isFor(m, client) && !event.Send(ctx, out, &e) {
					return
				}
			}
		}
	}()
	return out
}

// next waits for events past the cursor, and gives nil if there will be none.
func (l *Log) next(ctx context.Context, cursor *int) []*Masked {
	l.mu.Lock()
	for *cursor == l.count && !l.closed && ctx.Err() == nil {
		l.changed.Wait()
	}
	from := *cursor
	if from == l.count || ctx.Err() != nil {
		l.mu.Unlock()
		return nil
	}
	after := sort.Search(len(l.pages), func(i int) bool { return l.pages[i].first > from })
	current := *l.pages[after-1]
	*cursor = l.count
	if after < len(l.pages) {
		*cursor = l.pages[after].first
	}
	l.packSoon()
	l.mu.Unlock()
	return current.events()[from-current.first:]
}

func (l *Log) isFor(e *Masked, client Client) bool {
	if e.Type != event.TypeAnswer && e.Type != event.TypeQuestion && e.Type != event.TypeAnswered {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	to := l.only[e.Seq]
	return to == Everyone || to == client
}

func (l *Log) wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.changed.Broadcast()
}

func (l *Log) forget(cursor *int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.cursors, cursor)
}
