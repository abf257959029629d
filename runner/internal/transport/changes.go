package transport

import (
	"encoding/json"
	"maps"
	"sync"
	"time"

	"playhead/runner/internal/door"
	"playhead/runner/internal/wire"
)

// changes counts the moments at which the run may have changed any machine. Whatever was learned
// at an earlier count, such as a login's environment or a probe's answer, may no longer hold.
type changes struct {
	mu    sync.Mutex
	count uint64
	deep  uint64 // the count after the last change that was not to a plain file
	// The latest changes were all made by this step, and the count was before when they began.
	step   string
	before uint64
	jobs   map[string]time.Time // async jobs that may still be running, and their deadlines
}

func (c *changes) note(step string, plain bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if step == "" || step != c.step {
		c.step, c.before = step, c.count
	}
	c.count++
	if !plain {
		c.deep = c.count
	}
}

// ticket gives the counts that a step must have caught up with. Hosts take a step side by side, in no order,
// so what the step itself has changed on other machines is not yet due.
func (c *changes) ticket(step string) door.Ticket {
	c.mu.Lock()
	defer c.mu.Unlock()
	since := c.count
	if step != "" && step == c.step {
		since = c.before
	}
	return door.Ticket{Now: c.count, Since: since, PlainSince: min(since, c.deep)}
}

// followJob notes the start or the end of an async job, if a call's result tells of one.
func (c *changes) followJob(req wire.Request, result json.RawMessage) {
	if req.Async == 0 && req.Module != "async_status" {
		return
	}
	var job struct {
		ID       string `json:"ansible_job_id"`
		Finished bool   `json:"finished"`
		Erased   string `json:"erased"`
		Msg      string `json:"msg"`
	}
	_ = json.Unmarshal(result, &job) // a module's own fields may be of other types
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case req.Async > 0 && job.ID != "":
		c.jobs[job.ID] = time.Now().Add(time.Duration(req.Async)*time.Second + wire.WindDown)
	case job.Finished && job.Erased == "" && job.Msg != "could not find job":
		delete(c.jobs, job.ID)
	}
}

// Mark is a moment of a run.
type Mark struct {
	count uint64
	quiet bool // no async job was running
}

// Mark returns the present moment, for ChangedSince.
func (p *Pool) Mark() Mark {
	c := &p.changes
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.jobs, func(_ string, deadline time.Time) bool { return time.Now().After(deadline) })
	return Mark{count: c.count, quiet: len(c.jobs) == 0}
}

// ChangedSince reports whether anything that may change any machine has ended since the mark, or an async
// job was running then. Every call and command through the pool is accounted for.
func (p *Pool) ChangedSince(m Mark) bool { return !m.quiet || p.Mark() != m }

// NoteChange tells the pool of something that it cannot see, after which machines may be different:
// a stop, a pause, or a program run on the controller.
func (p *Pool) NoteChange() { p.changes.note("", false) }

// NoteChangeBy is NoteChange for the work of one step: see Link.During.
func (p *Pool) NoteChangeBy(step string) { p.changes.note(step, false) }
