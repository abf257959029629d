package outline

import (
	"cmp"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
	"playhead/runner/lib/fnmatch"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// layout builds steps, and collects their rows.
type layout struct {
	batch *Batch
	whole *Outline
	tags  map[*playbook.Node]nodeTags
	holds map[*playbook.Node]bool // whether anything in a node runs

	rows    []event.Row
	written []ledger.Written
	err     error
	preview bool // the steps get no rows, and nobody is told of them
}

type nodeTags struct {
	names  []string
	wanted bool
}

func newLayout(b *Batch) *layout {
	return &layout{batch: b, whole: b.Play.Outline, tags: map[*playbook.Node]nodeTags{}, holds: map[*playbook.Node]bool{}}
}

func (l *layout) announce(e event.Event) {
	l.whole.ledger.KeepOutline(l.written)
	e.Rows = l.rows
	l.whole.stream.Send(e)
}

func (l *layout) play() {
	b, play := l.batch, l.batch.Play
	if l.whole.Seeking() && !l.seek() {
		return
	}
	if play.Gathering != Never {
		first := play.Written.Gather
		if wanted, _ := play.Written.Option("validate_argspec"); !l.selected(first) && wanted == nil {
			first = play.Written.EmptyCheck
		}
		b.Top = l.list([]*playbook.Node{first}, play.Key, nil, 0)
	}
	if b.Top != nil {
		b.Gather = b.Top[0]
	}
	for i, written := range play.Written.Sections {
		key := sectionKey(play.Key, i)
		steps := l.list(written.Tasks, key, nil, 0)
		// Even an empty section has its flush, for a handler that a later one has notified.
		flush := l.add(written.Flush, partKey(key, "flush"), nil, 0)
		if steps == nil && !l.preview {
			flush.unlisted, l.rows = true, l.rows[:len(l.rows)-1]
		}
		b.Sections[i] = Section{steps, flush}
		b.Top = append(append(b.Top, steps...), flush)
	}
}

// seek looks for the task that --start-at-task names, and marks those before it.
func (l *layout) seek() bool {
	wanted := l.whole.StartAt
	matches := func(name string) bool { return name == wanted || fnmatch.Match(wanted, name) }
	for n := range playbook.Walk(l.batch.Play.Written.Nodes()) {
		if n.Holds() || n.Kind == playbook.Flush || !l.selected(n) {
			continue
		}
		if matches(n.Title()) || matches(n.Qualify(n.Title())) {
			l.whole.started.Store(true)
			return true
		}
		l.batch.skipped[n] = true
	}
	return false
}

func (l *layout) list(nodes []*playbook.Node, parentKey event.Key, parent *Step, parentRow int) []*Step {
	var steps []*Step
	for i, key := range keysOf(l.whole.ledger.Past(), parentKey, nodes) {
		n := nodes[i]
		if !l.runs(n) {
			continue
		}
		s := l.add(n, key, parent, parentRow)
		if n.Holds() && !l.preview {
			l.written = append(l.written, ledger.Written{Key: key, Parent: parentKey})
		}
		s.Tasks = l.list(n.Tasks, key, s, s.Row)
		s.Rescue = l.part(n.Rescue, event.RowRescue, s)
		s.Always = l.part(n.Always, event.RowAlways, s)
		if n.Kind == playbook.Meta && n.MetaAction() == "flush_handlers" {
			s.Flush = l.add(l.batch.Play.Written.Sections[0].Flush, partKey(key, "flush"), parent, parentRow)
		}
		steps = append(steps, s)
	}
	return steps
}

func (l *layout) part(nodes []*playbook.Node, kind event.RowKind, block *Step) []*Step {
	if !slices.ContainsFunc(nodes, l.runs) {
		return nil
	}
	if l.preview {
		return l.list(nodes, partKey(block.Key, string(kind)), block, 0)
	}
	key := partKey(block.Key, string(kind))
	row := event.Row{
		ID: l.whole.rowOf(key.In(l.batch.Number)), Parent: block.Row, Key: key, Kind: kind, Name: string(kind),
		Pos: l.whole.stream.Place(block.Node().KeyPos(string(kind))),
	}
	l.rows = append(l.rows, row)
	return l.list(nodes, row.Key, block, row.ID)
}

// runs reports whether a task runs, or any task inside a node that holds others.
func (l *layout) runs(n *playbook.Node) bool {
	if !n.Holds() {
		return !l.batch.skipped[n] && l.selected(n)
	}
	holds, known := l.holds[n]
	if !known {
		holds = slices.ContainsFunc(slices.Concat(n.Tasks, n.Rescue, n.Always), l.runs)
		l.holds[n] = holds
	}
	return holds
}

func (l *layout) selected(n *playbook.Node) bool {
	if n.IsHandler {
		return true
	}
	tags, known := l.tags[n]
	if !known {
		var err error
		tags.names, tags.wanted, err = l.batch.Play.tagsOf(n)
		l.tags[n], l.err = tags, cmp.Or(l.err, err)
	}
	return tags.wanted
}

func (l *layout) add(n *playbook.Node, key event.Key, parent *Step, parentRow int) *Step {
	s := &Step{Batch: l.batch, Key: key, ID: key.In(l.batch.Number), Tags: l.tags[n].names, Parent: parent, parentRow: parentRow}
	s.written.Store(l.whole.latest(n))
	if l.preview {
		return s
	}
	s.Row = l.whole.rowOf(s.ID)
	if n.IsHandler && s.IsTask() {
		s.Tags, _, _ = l.batch.Play.tagsOf(n) // only to be shown
	}
	l.batch.steps[s.Row] = s
	l.whole.stream.Log.NameRow(s.Row, s.ID)
	l.rows = append(l.rows, s.describe())
	if s.IsTask() {
		l.written = append(l.written, l.whole.written(key, s.Node()))
	}
	return s
}

func (o *Outline) written(key event.Key, n *playbook.Node) ledger.Written {
	return ledger.Written{Key: key, Digest: n.Digest(), Title: n.Qualify(n.Title()), Pos: o.stream.Place(n.Pos)}
}

var rowKinds = [...]event.RowKind{
	playbook.Task: event.RowTask, playbook.Meta: event.RowTask, playbook.IncludeTasks: event.RowInclude, playbook.IncludeRole: event.RowInclude,
	playbook.Flush: event.RowFlush, playbook.Block: event.RowBlock, playbook.Import: event.RowImport, playbook.RoleUse: event.RowRole,
	playbook.Included: event.RowIncluded,
}

func (s *Step) describe() event.Row {
	n, stream := s.Node(), s.Batch.Play.Outline.stream
	row := event.Row{
		ID: s.Row, Parent: s.parentRow, Key: s.Key, Kind: rowKinds[n.Kind], Name: n.Title(), Module: n.Module.Name, Tags: s.Tags,
		Pos: stream.Place(n.Pos), EndLine: n.EndLine, Foreign: n.Module.Foreign,
	}
	if n.IsHandler && row.Kind == event.RowTask {
		row.Kind = event.RowHandler
	}
	if n.Kind == playbook.Included && n.Parent.Kind == playbook.IncludeTasks {
		row.Name = stream.Place(templating.Pos{File: row.Name}).File
	}
	if n.Role != nil {
		row.Role = n.Role.Name
	}
	if !s.IsTask() {
		return row
	}
	if once := n.Get(playbook.RunOnce); once != nil {
		row.RunOnce, _ = templating.Bool(once.Value)
	}
	if n.Name == nil && !n.MayHide() {
		row.Does = does(n)
	}
	return row
}

// mainArguments say what a task is about, the most telling first.
var mainArguments = []string{playbook.RawParams, "cmd", "file", "name", "dest", "path", "url", "var", "msg", "that", "key", "src"}

// does says what a task with no name does.
func does(n *playbook.Node) string {
	action := fqcn.Base(n.Action)
	if n.Module.Name == "set_fact" {
		var names []string
		for name := range n.Args.All() {
			names = append(names, templating.Str(name))
		}
		return action + ": " + strings.Join(names, ", ")
	}
	for _, name := range mainArguments {
		if v := n.Args.Value(name); v != nil {
			line, _, _ := strings.Cut(strings.TrimSpace(templating.Str(v)), "\n")
			return action + ": " + emit.HideAssignments(line)
		}
	}
	return ""
}
