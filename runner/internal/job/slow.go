package job

import (
	"sync"
	"time"

	"playhead/runner/event"
)

// slowAfter is how long a job may work in silence before it is reported.
const slowAfter = time.Second

// reportSlowJobs reports once each job that has sent nothing yet because a lookup or a template holds it up, so that the
// operator can see whom to cancel. It goes on until stop is called.
func (r *Runner) reportSlowJobs(jobs []*job) (stop func()) {
	var mu sync.Mutex // guards timer and stopped, so that nothing is reported after the task has ended
	var timer *time.Timer
	stopped := false
	look := func() {
		mu.Lock()
		defer mu.Unlock()
		if stopped {
			return
		}
		for _, j := range jobs {
			since := j.silentSince.Load()
			if since != 0 && time.Since(time.Unix(0, since)) >= slowAfter && j.silentSince.CompareAndSwap(since, 0) {
				r.Stream.Send(event.Event{Type: event.TypeSlow, Step: j.cell.Step, Row: j.cell.Row, Task: j.cell.Title, Host: j.cell.Host.Name})
			}
		}
		timer.Reset(slowAfter / 2)
	}
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(slowAfter, look)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		timer.Stop()
	}
}
