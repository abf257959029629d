package outline

import (
	"cmp"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
)

// Edit is a difference between the playbook and the part of it that a resumed run had finished.
type Edit struct {
	Kind EditKind
	Step ledger.Written // as it is now, or as it was if it is gone
}

// EditKind says what happened to a step.
type EditKind int

// The kinds of edit.
const (
	Altered EditKind = iota
	Added
	Removed
)

// Edits compares the playbook with what the journal says was finished. It runs no lookup.
func (o *Outline) Edits() []Edit {
	past := o.ledger.Past()
	c := &comparison{whole: o, loader: o.loader.Quiet(), past: past, progress: past.Progress(), met: map[event.Key]bool{}}
	for _, e := range slices.Concat(o.Plays()...) {
		c.play, c.handlers = o.Peek(e), slices.Concat(e.Play.Handlers...)
		c.met[keysOf(e.Key, []*playbook.Node{e.Play.Gather})[0]] = true
		for i, section := range e.Play.Sections {
			key := sectionKey(e.Key, i)
			c.list(section.Tasks, key)
			c.flush(key)
		}
	}
	var removed []Edit
	for key := range c.progress.Finished {
		if written := past.Outline[key]; !c.met[key] && written.Digest != "" {
			written.Digest = ""
			removed = append(removed, Edit{Removed, written})
		}
	}
	slices.SortFunc(removed, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.Step.Pos.File, b.Step.Pos.File), a.Step.Pos.Line-b.Step.Pos.Line)
	})
	return append(c.edits, removed...)
}

type comparison struct {
	whole    *Outline
	loader   *playbook.Loader
	past     *ledger.Past
	progress ledger.Progress

	play     *Play
	handlers []*playbook.Node
	met      map[event.Key]bool
	fresh    []Edit // new steps, which count only if a finished one comes after them
	edits    []Edit

	afterStart bool // a step that the journal knows has been met
}

func (c *comparison) list(nodes []*playbook.Node, parent event.Key) {
	for i, key := range keysOf(parent, nodes) {
		n := nodes[i]
		if !n.Holds() {
			c.task(n, key)
			continue
		}
		c.list(n.Tasks, key)
		before := len(c.fresh)
		c.list(n.Rescue, partKey(key, string(event.RowRescue)))
		c.fresh = c.fresh[:min(before, len(c.fresh))] // only a new failure would run a new task in a rescue
		c.list(n.Always, partKey(key, string(event.RowAlways)))
	}
}

func (c *comparison) task(n *playbook.Node, key event.Key) {
	c.met[key] = true
	now := c.whole.written(key, n)
	then, known := c.past.Outline[key]
	c.afterStart = c.afterStart || known
	switch {
	case c.progress.Finished[key]:
		c.edits, c.fresh = append(c.edits, c.fresh...), nil
		if then.Digest != now.Digest {
			c.edits = append(c.edits, Edit{Altered, now})
		}
	case !known && !n.IsHandler && c.wouldRun(n):
		c.fresh = append(c.fresh, Edit{Added, now})
	}
	if n.Kind == playbook.Meta && n.MetaAction() == "flush_handlers" {
		c.flush(key)
	}
	var asked Inclusions
	for _, byOneHost := range c.progress.Included[key] {
		asked.Add(nil, byOneHost)
	}
	for _, in := range asked.List {
		c.include(n, in.Include, in.key(key))
	}
}

// wouldRun leaves out what --start-at-task passed, which the journal has never had either.
func (c *comparison) wouldRun(n *playbook.Node) bool {
	tags, _ := c.play.TagsOf(n) // the run itself reports a bad one
	return c.whole.Tags.Want(tags) && (c.whole.StartAt == "" || c.afterStart)
}

func (c *comparison) include(include *playbook.Node, in *ledger.Include, key event.Key) {
	if !include.IsInclude() {
		return
	}
	n, err := c.loader.Include(include, in.Args, in.Params)
	if err != nil {
		return // its tasks count as removed
	}
	_, handlers := playbook.Brings([]*playbook.Node{n})
	c.handlers = append(c.handlers, slices.Concat(handlers...)...)
	c.list(n.Tasks, key)
}

func (c *comparison) flush(after event.Key) {
	handlers := c.handlers
	for i, key := range keysOf(partKey(after, "flush"), handlers) {
		if _, ran := c.past.Outline[key]; ran {
			c.task(handlers[i], key)
		}
	}
}
