// Package forks bounds how much is done at once.
package forks

import (
	"sync"
	"sync/atomic"
)

// Limit is a number of places, which may change while some are taken. A nil *Limit has no bound.
type Limit struct {
	mu        sync.Mutex
	freed     sync.Cond
	size      int
	taken     int
	setByUser bool
}

// NewLimit gives a limit of at least one place.
func NewLimit(size int) *Limit {
	l := &Limit{size: max(1, size)}
	l.freed.L = &l.mu
	return l
}

// Take waits for a place.
func (l *Limit) Take() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.taken >= l.size {
		l.freed.Wait()
	}
	l.taken++
}

// Give frees a place.
func (l *Limit) Give() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.taken--
	l.freed.Signal()
}

// Resize takes effect at once for those who wait. Those who have a place keep it.
func (l *Limit) Resize(size int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.size, l.setByUser = max(1, size), true
	l.freed.Broadcast()
}

// MarkSetByUser says that the size is the operator's choice. Resize says so too.
func (l *Limit) MarkSetByUser() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.setByUser = true
}

// SetByUser reports whether the size is the operator's choice.
func (l *Limit) SetByUser() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.setByUser
}

// Size is the number of places.
func (l *Limit) Size() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.size
}

// Each calls work for every number below count, starting them in order on so many goroutines, and waits for all.
func Each(count, atOnce int, work func(i int)) {
	var next atomic.Int64
	worker := func() {
		for {
			i := int(next.Add(1)) - 1
			if i >= count {
				return
			}
			work(i)
		}
	}
	var others sync.WaitGroup
	for range min(count, atOnce) - 1 {
		others.Go(worker)
	}
	worker()
	others.Wait()
}
