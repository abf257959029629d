package schedule

import (
	"playhead/runner/event"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// job is one host's work on one task.
type job struct {
	*task
	form
	host   *host
	permit *permit
	hazard string // foreseen for this host

	quick  bool // it cannot be stopped at, and its events wait in untold
	untold []*event.Event
	trace  func(host *vars.Host, name string, found bool)

	// The debugger's changes.
	mended   *templating.Dict
	delegate string

	loop    *loop
	index   int
	carried *templating.Dict // what earlier items have set, for the later ones
	turn    *turn
	pending *outcome // at a stop after the turn
	status  event.Status

	outcomes []*outcome
	total    *outcome // nil if the job was abandoned
}

func (t *task) newJob(h *host) *job { return &job{task: t, form: t.form, host: h} }

func (j *job) run() {
	defer j.survive(j.node)
	for ; !j.over(); j.index++ {
		o := j.take()
		if o == nil {
			break
		}
		last := j.loop == nil || j.index+1 == len(j.loop.items)
		if j.loop != nil {
			j.carry(o)
			last = j.breaks(o) || last
		}
		j.outcomes = append(j.outcomes, o)
		j.tell(o)
		if last || j.loop.pause > 0 && control.Sleep(j.patience(), j.loop.pause) != nil {
			break
		}
	}
	switch {
	case j.outcomes == nil:
	case j.loop == nil:
		j.total = j.outcomes[0]
	default:
		j.total = combined(j.outcomes)
		j.tellLoop()
	}
}

// take does one turn, and again for as long as the operator asks. It gives nil if the run ends first.
func (j *job) take() *outcome {
	j.turn, j.pending = j.prepare(), nil
	verdict := j.pass(nil)
	for verdict != debug.Abandon {
		var o *outcome
		if verdict == debug.Skip {
			return j.finish(judged(templating.DictOf("changed", false, "skipped", true, "skip_reason", "skipped in the debugger")))
		}
		ignore := verdict == debug.Ignore
		if o, verdict = j.attempts(); verdict == debug.Proceed {
			verdict = j.pass(j.finish(o))
		}
		switch verdict {
		case debug.Retry:
			j.Pool.ForgetFailures()
			j.turn, j.pending = j.prepare(), nil
		case debug.Skip:
		default:
			j.finish(o).ignored = o.ignored || ignore || verdict == debug.Ignore
			return o
		}
	}
	return nil
}

// gains is the variables that an outcome gives the rest of its own task.
func (j *job) gains(o *outcome) *templating.Dict {
	gained := templating.NewDict()
	if facts, ok := field(o.result, "ansible_facts").(*templating.Dict); ok && o.effect.Vars == nil {
		gained = vars.Harmless(facts)
		gained.Set("ansible_facts", vars.WithFacts(j.host.vars.Facts(), facts))
	}
	for name, value := range o.effect.Vars.All() {
		if rendered, err := quiet(j.env).Render(value, j.turn.scope); o.effect.Templates && err == nil {
			value = rendered
		}
		gained.Set(name, value)
	}
	if register := j.node.Get(playbook.Register); register != nil {
		gained.Set(templating.Str(register.Value), o.result)
	}
	return gained
}

func (j *job) seeing(o *outcome) *vars.Scope { return j.turn.scope.With(j.gains(o)) }

func (j *job) carry(o *outcome) {
	if !o.skipped || j.node.Get(playbook.Register) != nil {
		j.carried = overlaid(j.carried, j.gains(o))
	}
}

func (j *job) breaks(o *outcome) bool {
	conditions := playbook.List(field(j.node.Loop.Control, "break_when"))
	if len(conditions) == 0 {
		return false
	}
	holds, _, err := j.holds(conditions, j.seeing(o))
	if err != nil {
		o.fail(err)
	}
	return holds || err != nil
}

// finish completes an outcome, once, with what the task says of it.
func (j *job) finish(o *outcome) *outcome {
	t := j.turn
	if o.finished {
		return o
	}
	o.turn, o.finished = t, true
	for name, value := range t.locals.All() {
		o.result.Set(name, value)
	}
	var err error
	switch {
	case o.unreachable:
		o.ignored, err = j.flag(playbook.IgnoreUnreachable, t.scope, false)
	case o.failed:
		o.result.Set("exception", noTraceback)
		o.ignored, err = j.flag(playbook.IgnoreErrors, t.scope, false)
	case !o.skipped:
		o.notify, err = j.notices(t.scope)
	}
	if err != nil {
		o.fail(err)
	}
	o.hazard = j.hindsight(o)
	return o
}
