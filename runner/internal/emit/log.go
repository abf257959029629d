package emit

import (
	"bytes"
	"context"
	"encoding/gob"
	"sync"

	"github.com/klauspost/compress/s2"

	"playhead/runner/event"
)

const (
	pageSize   = 1024 // events
	loosePages = 128  // the newest pages stay unpacked, so a run of ordinary size never pays for packing
	stalePages = 384  // a page this far back is packed although a stalled subscriber has yet to read it
)

// Client tells apart those who subscribe, so that an event can be for one of them alone.
type Client int

// Everyone is who most events are for.
const Everyone Client = 0

// Log is a run's events in sequence. Appending never waits for a subscriber, and a subscriber may start at any time.
type Log struct {
	mu      sync.Mutex // guards the rest; nothing that can block is done under it
	grown   sync.Cond
	pages   []*page
	count   int
	closed  bool
	only    map[int]Client // by Seq
	steps   map[int]event.StepKey
	cursors map[*int]bool // how many events each subscriber has taken
	packed  int           // how many pages are
	packing bool
}

// page holds its events either loose or packed.
type page struct {
	loose  []event.Event
	packed []byte
}

func newLog() *Log {
	l := &Log{only: map[int]Client{}, steps: map[int]event.StepKey{}, cursors: map[*int]bool{}}
	l.grown.L = &l.mu
	return l
}

// NameRow makes every later event about a row carry this key.
func (l *Log) NameRow(row int, key event.StepKey) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.steps[row] = key
}

// append gives the event's Seq.
func (l *Log) append(e *event.Event, to Client) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return 0
	}
	if l.count%pageSize == 0 {
		l.turnPage()
	}
	l.count++
	e.Seq, e.Step = l.count, l.steps[e.Row]
	if e.Unmasked != nil {
		e.Unmasked.Seq = e.Seq
		e.Unmasked.Step = e.Step
		e.Unmasked.Time = e.Time
	}
	if to != Everyone {
		l.only[e.Seq] = to
	}
	last := l.pages[len(l.pages)-1]
	last.loose = append(last.loose, *e)
	l.grown.Broadcast()
	return e.Seq
}

func (l *Log) turnPage() {
	next := &page{}
	if len(l.pages) > 0 {
		next.loose = make([]event.Event, 0, pageSize)
	}
	l.pages = append(l.pages, next)
	if !l.packing && l.packable() {
		l.packing = true
		go l.pack()
	}
}

// packable reports whether the oldest loose page is worth packing.
func (l *Log) packable() bool {
	behind := len(l.pages) - l.packed
	if l.closed || behind <= loosePages {
		return false
	}
	for cursor := range l.cursors {
		if *cursor < (l.packed+1)*pageSize {
			return behind > stalePages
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
		plain.Reset()
		must(gob.NewEncoder(&plain).Encode(oldest.loose))
		packed := bytes.Clone(s2.Encode(nil, plain.Bytes()))
		l.mu.Lock()
		l.pages[l.packed] = &page{packed: packed}
		l.packed++
	}
	l.packing = false
}

func (p *page) events() []event.Event {
	if p.packed == nil {
		return p.loose
	}
	plain, err := s2.Decode(nil, p.packed)
	must(err)
	var events []event.Event
	must(gob.NewDecoder(bytes.NewReader(plain)).Decode(&events))
	return events
}

// must is for packing in memory, which can fail only by an error of ours.
func must(err error) {
	if err != nil {
		panic(err)
	}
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
	l.grown.Broadcast()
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
		defer context.AfterFunc(ctx, l.wake)()
		defer l.forget(cursor)
		for events := l.next(ctx, cursor); events != nil; events = l.next(ctx, cursor) {
			for i := range events {
				if !l.isFor(&events[i], client) {
					continue
				}
				select {
				case out <- events[i]:
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	return out
}

// next waits for events past the cursor, and gives nil if there will be none.
func (l *Log) next(ctx context.Context, cursor *int) []event.Event {
	l.mu.Lock()
	for *cursor == l.count && !l.closed && ctx.Err() == nil {
		l.grown.Wait()
	}
	from := *cursor
	if from == l.count || ctx.Err() != nil {
		l.mu.Unlock()
		return nil
	}
	current := *l.pages[from/pageSize]
	*cursor = min(l.count, (from/pageSize+1)*pageSize)
	l.mu.Unlock()
	return current.events()[from%pageSize:]
}

func (l *Log) isFor(e *event.Event, client Client) bool {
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
	l.grown.Broadcast()
}

func (l *Log) forget(cursor *int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.cursors, cursor)
}
