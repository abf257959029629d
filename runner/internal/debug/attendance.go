package debug

import (
	"sync"
	"time"
)

// Attendance ends a run that needs an operator and has had none for too long. It is safe for concurrent use.
type Attendance struct {
	alone, giveUp func(timeout time.Duration)

	mu      sync.Mutex // guards the rest
	timeout time.Duration
	present int
	needs   int
	timer   *time.Timer
}

// NewAttendance takes how long to wait for someone to come. alone hears that the wait begins, and must not block.
// giveUp is called on a goroutine of its own.
func NewAttendance(timeout time.Duration, alone, giveUp func(timeout time.Duration)) *Attendance {
	return &Attendance{timeout: timeout, alone: alone, giveUp: giveUp}
}

// Join says that an operator is there, until leave is called.
func (a *Attendance) Join() (leave func()) { return a.count(&a.present) }

// Attended reports whether an operator is there.
func (a *Attendance) Attended() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.present > 0
}

// Need says that the run waits for an operator, until over is called.
func (a *Attendance) Need() (over func()) { return a.count(&a.needs) }

// WaitAtLeast gives timeout to a run that had none.
func (a *Attendance) WaitAtLeast(timeout time.Duration) {
	a.change(func() {
		if a.timeout == 0 {
			a.timeout = timeout
		}
	})
}

func (a *Attendance) count(n *int) func() {
	a.change(func() { *n++ })
	return sync.OnceFunc(func() { a.change(func() { *n-- }) })
}

func (a *Attendance) change(edit func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edit()
	switch alone := a.needs > 0 && a.present == 0; {
	case alone && a.timer == nil:
		waited := a.timeout
		a.alone(waited)
		a.timer = time.AfterFunc(waited, func() { a.giveUp(waited) })
	case !alone && a.timer != nil:
		a.timer.Stop()
		a.timer = nil
	}
}
