package schedule

import (
	"errors"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// includeKey tells apart what one include brings in.
type includeKey struct {
	include *playbook.Node
	what    string // its arguments and its loop's variables
}

// inclusion is one file or role, and the hosts that include it.
type inclusion struct {
	turn  *turn
	jobs  []*job
	hosts []*host
	step  *step
}

// include loads what the jobs ask for, in the order in which it was first asked for. It also returns a job that
// failed by it, if one did.
func (t *task) include(jobs []*job) (loaded []*inclusion, failed *job) {
	type place struct {
		includeKey
		nth int
	}
	var order []place
	asked := map[place]*inclusion{}
	for _, j := range jobs {
		times := map[includeKey]int{}
		for _, o := range j.outcomes {
			if o.skipped || j.total.trouble() && (o.trouble() || !j.total.ignored) {
				continue
			}
			key := keyOf(j.node, o.turn)
			at := place{key, times[key]}
			if times[key]++; asked[at] == nil {
				asked[at], order = &inclusion{turn: o.turn}, append(order, at)
			}
			asked[at].jobs, asked[at].hosts = append(asked[at].jobs, j), append(asked[at].hosts, j.host)
		}
	}
	for _, at := range order {
		in := asked[at]
		n, err := t.load(at.includeKey, in.turn)
		if err == nil {
			in.step, err = t.unfold(t.step, unfoldKey{n, at.nth}, itemSuffix(in.turn.item))
		}
		if loading, ok := errors.AsType[*playbook.Error](err); ok && loading.NotFound {
			for _, j := range in.jobs {
				j.failToInclude(in.turn, err)
			}
			failed = in.jobs[0]
			continue
		} else if err != nil {
			t.abort(err, t.node, ExitUnreadable)
			return nil, nil
		}
		for _, h := range in.hosts {
			h.tally.OK++
		}
		t.Stream.Send(event.Event{Type: event.TypeIncluded, Row: t.step.row, Task: t.title, Hosts: names(in.hosts), Item: in.turn.item, Text: n.Title()})
		t.forecastInside(in.step, in.hosts)
		loaded = append(loaded, in)
	}
	return loaded, failed
}

func keyOf(include *playbook.Node, t *turn) includeKey {
	return includeKey{include, templating.Repr([]any{t.args, t.locals})}
}

func itemSuffix(item *event.Item) string {
	if item == nil {
		return ""
	}
	return " (" + item.Label + ")"
}

// load reads what an include brings in, once for the play, so that every host and batch gets the same nodes.
func (p *play) load(key includeKey, t *turn) (*playbook.Node, error) {
	p.loading.Lock()
	defer p.loading.Unlock()
	if n := p.includes[key]; n != nil {
		return n, nil
	}
	n, err := p.Loader.Include(key.include, t.args, t.locals)
	if err == nil {
		p.includes[key] = n
		p.adopt(n)
	}
	return n, err
}

// failToInclude fails a host whose file or role is missing. As in Ansible the recap counts it, rescued or not.
func (j *job) failToInclude(t *turn, err error) {
	if j.host.failing {
		return
	}
	o := failure(err)
	o.turn = &turn{scope: t.scope, hidden: t.hidden}
	j.total, j.quick = o, false
	j.tell(o)
	j.host.tally.Failed++
	j.fail(j.host)
	j.remove(j.host, true)
}
