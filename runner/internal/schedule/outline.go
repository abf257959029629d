package schedule

import (
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// step is a node in one batch's outline: it has a row, and holds only what tags let run.
type step struct {
	row, parent int
	written     atomic.Pointer[playbook.Node] // the debugger may reload it

	tasks, rescue, always []*step
	flush                 *step // of meta: flush_handlers

	// What unfolds as the batch runs, under its outline lock.
	unfolded []*step
	byKey    map[unfoldKey]*step
	reached  []*host // of what was included: the hosts that included it

	begun    atomic.Bool
	settled  atomic.Bool
	unsure   atomic.Bool // its forecast waits for a value
	throttle chan struct{}
	once     sync.Once // makes throttle
}

type unfoldKey struct {
	node *playbook.Node
	nth  int // a host may include the same thing more than once
}

func (s *step) node() *playbook.Node { return s.written.Load() }

// layout builds steps, and collects their rows.
type layout struct {
	*batch
	rows []event.Row
	err  error
}

func (l *layout) whole() {
	if l.StartAt != "" && !l.seek() {
		return
	}
	if l.gathering != "" {
		if steps := l.list([]*playbook.Node{l.written.Gather}, 0); steps != nil {
			l.gather, l.top = steps[0], steps
		}
	}
	for i, written := range l.written.Sections {
		if l.sections[i].steps = l.list(written.Tasks, 0); l.sections[i].steps != nil {
			l.sections[i].flush = l.add(written.Flush, event.RowFlush, 0)
			l.top = append(append(l.top, l.sections[i].steps...), l.sections[i].flush)
		}
	}
}

// seek looks for the task that --start-at-task names, and marks those before it.
func (l *layout) seek() bool {
	// path.Match is the shell's matching, but for its idea that a slash is special.
	matches := func(name string) bool {
		found, _ := path.Match(strings.ReplaceAll(l.StartAt, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
		return found || name == l.StartAt
	}
	for n := range playbook.Walk(l.written.Nodes()) {
		if n.Holds() || n.Kind == playbook.Flush || !l.selected(n) {
			continue
		}
		if matches(n.Title()) || matches(n.Qualify(n.Title())) {
			l.StartAt = ""
			return true
		}
		mark(&l.skipped, n)
	}
	return false
}

func (l *layout) list(nodes []*playbook.Node, parent int) []*step {
	var steps []*step
	for _, n := range nodes {
		if !slices.ContainsFunc(slices.Collect(playbook.Walk([]*playbook.Node{n})), l.runs) {
			continue
		}
		s := l.add(n, rowKind(n), parent)
		s.tasks = l.list(n.Tasks, s.row)
		s.rescue, s.always = l.part(n.Rescue, event.RowRescue, s), l.part(n.Always, event.RowAlways, s)
		if n.Kind == playbook.Meta && n.MetaAction() == "flush_handlers" {
			s.flush = l.add(l.written.Sections[0].Flush, event.RowFlush, parent)
		}
		steps = append(steps, s)
	}
	return steps
}

func (l *layout) part(nodes []*playbook.Node, kind event.RowKind, block *step) []*step {
	if !slices.ContainsFunc(slices.Collect(playbook.Walk(nodes)), l.runs) {
		return nil
	}
	n := block.node()
	row := event.Row{ID: int(l.lastRow.Add(1)), Parent: block.row, Kind: kind, Name: string(kind), Pos: l.Stream.Place(n.KeyPos(string(kind)))}
	l.rows = append(l.rows, row)
	return l.list(nodes, row.ID)
}

func (l *layout) runs(n *playbook.Node) bool { return !n.Holds() && !l.skipped[n] && l.selected(n) }

func (l *layout) selected(n *playbook.Node) bool {
	if n.IsHandler {
		return true
	}
	tags, err := l.tags(n)
	if l.err == nil {
		l.err = err
	}
	return l.wanted(tags)
}

func (l *layout) add(n *playbook.Node, kind event.RowKind, parent int) *step {
	s := &step{row: int(l.lastRow.Add(1)), parent: parent}
	s.written.Store(l.latest(n))
	l.steps[s.row], l.rows = s, append(l.rows, l.describe(s, kind))
	return s
}

// latest gives the node that the debugger has reloaded in place of n, or n.
func (r *Run) latest(n *playbook.Node) *playbook.Node {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.reloaded[n] != nil {
		n = r.reloaded[n]
	}
	return n
}

func rowKind(n *playbook.Node) event.RowKind {
	if n.IsHandler && (n.Kind == playbook.Task || n.Kind == playbook.Meta) {
		return event.RowHandler
	}
	return [...]event.RowKind{
		playbook.Task: event.RowTask, playbook.Meta: event.RowTask, playbook.IncludeTasks: event.RowInclude, playbook.IncludeRole: event.RowInclude,
		playbook.Flush: event.RowFlush, playbook.Block: event.RowBlock, playbook.Import: event.RowImport, playbook.RoleUse: event.RowRole,
		playbook.Included: event.RowIncluded,
	}[n.Kind]
}

func (b *batch) describe(s *step, kind event.RowKind) event.Row {
	n := s.node()
	row := event.Row{
		ID: s.row, Parent: s.parent, Kind: kind, Name: n.Title(), Module: n.Module.Name,
		Pos: b.Stream.Place(n.Pos), EndLine: n.EndLine, Foreign: n.Module.Foreign,
	}
	if n.Kind == playbook.Included && n.Parent.Kind == playbook.IncludeTasks {
		row.Name = b.Stream.Place(templating.Pos{File: row.Name}).File
	}
	if n.Role != nil {
		row.Role = n.Role.Name
	}
	if !n.Holds() && n.Kind != playbook.Flush {
		row.Tags, _ = b.tags(n)
		if once := n.Get(playbook.RunOnce); once != nil {
			row.RunOnce, _ = templating.Bool(once.Value)
		}
	}
	return row
}

// unfold gives the step for something that an include or a flush brings in, laying it out the first time.
func (b *batch) unfold(under *step, key unfoldKey, label string) (*step, error) {
	b.outline.Lock()
	s, known := under.byKey[key]
	l := &layout{batch: b}
	if !known {
		s = l.add(key.node, rowKind(key.node), under.row)
		l.rows[0].Name += label
		s.tasks = l.list(key.node.Tasks, s.row)
		if under.byKey == nil {
			under.byKey = map[unfoldKey]*step{}
		}
		under.byKey[key], under.unfolded = s, append(under.unfolded, s)
		b.Stream.Send(event.Event{Type: event.TypeRows, Rows: l.rows})
	}
	b.outline.Unlock()
	if !known {
		b.Session.ListBreaks()
	}
	return s, l.err
}
