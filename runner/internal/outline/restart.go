package outline

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// replay is a rewound run's way back to the batch that it had reached.
type replay struct {
	play     event.Key
	batch    int
	announce event.Event
}

// Restart forgets every batch, so that the walker can go through some playbooks from their start. No host may be at work.
func (o *Outline) Restart(books []*playbook.Playbook) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.Playbooks = books
	o.batches = nil
	o.reloaded = nil
	o.finding = sync.Once{}
	o.known = KnownTasks{}
	o.started.Store(false)
}

func (o *Outline) rowOf(step event.StepKey) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.rows[step] == 0 {
		o.rows[step] = len(o.rows) + 1
	}
	return o.rows[step]
}

// SaveRows gives a function that takes back the rows which are numbered from now on, since no client has seen them.
func (o *Outline) SaveRows() (restore func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	saved := maps.Clone(o.rows)
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.rows = saved
	}
}

// ReplayUpTo keeps the run's events back until a batch begins again, and then sends one before that batch's own.
func (o *Outline) ReplayUpTo(b *Batch, announce event.Event) {
	o.stream.Mute(true)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.replay = &replay{b.Play.Key, b.Number, announce}
}

// Replaying reports whether the walker has yet to come to that batch.
func (o *Outline) Replaying() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.replay != nil
}

// EndReplay lets events out again if b is that batch. With nil it does so in any case.
func (o *Outline) EndReplay(b *Batch) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.replay == nil || b != nil && (b.Play.Key != o.replay.play || b.Number != o.replay.batch) {
		return
	}
	o.stream.Mute(false)
	if b != nil {
		o.replay.announce.Play = &event.Play{Key: b.Play.Key, Name: b.Play.Name, Batch: b.Number}
		o.stream.Send(o.replay.announce)
	}
	o.replay = nil
}

// CheckFiles reads the playbooks anew, with all that the current play has included, and fails if the run could not go on
// with them in a batch. It leaves the run as it is.
func (o *Outline) CheckFiles(b *Batch) error {
	loader, fresh := o.loader.Quiet(), &Outline{}
	for _, old := range o.Playbooks {
		book, err := loader.Load(old.Path)
		if err != nil {
			return err
		}
		fresh.Playbooks = append(fresh.Playbooks, book)
	}
	if !slices.ContainsFunc(slices.Concat(fresh.Plays()...), func(e Entry) bool { return e.Key == b.Play.Key }) {
		return &templating.Error{Msg: "the play '" + b.Play.Name + "' is gone, or has another name", Hint: "put it back as it was, or start a new run"}
	}
	play := o.Current().Play
	play.loading.Lock()
	defer play.loading.Unlock()
	for key, in := range play.asked {
		_, err := loader.Include(key.include, in.Args, in.Params)
		if loading, ok := errors.AsType[*playbook.Error](err); ok && loading.NotFound {
			continue // which fails only the hosts that ask for it
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Batches lists the batches that have begun, the latest last, and reports whether those are all.
func (o *Outline) Batches() (begun []*Batch, all bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clip(o.batches), len(o.batches) < keptBatches
}
