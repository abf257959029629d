package outline

import (
	"slices"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// KnownTasks is the nodes that tags let run, of every play and of the includes that name the same thing for every host.
type KnownTasks struct {
	Nodes []*playbook.Node
	// Open says that some include's tasks are known only when it is reached.
	Open bool
}

// KnownTasks gives the known tasks, with what has unfolded in the current batch. It runs no lookup.
func (o *Outline) KnownTasks() KnownTasks {
	o.finding.Do(func() {
		s := &taskFinder{whole: o, loader: o.loader.Quiet(), seen: map[string]bool{}}
		s.loader.Render = o.loader.Preview
		for _, e := range slices.Concat(o.Plays()...) {
			s.visit(o.Peek(e), slices.Concat([]*playbook.Node{e.Play.Gather}, e.Play.Nodes(), slices.Concat(e.Play.Handlers...)))
		}
		o.known = s.found
	})
	known := KnownTasks{slices.Clip(o.known.Nodes), o.known.Open}
	if b := o.Current(); b != nil {
		for _, s := range b.Steps() {
			known.Nodes = append(known.Nodes, s.Node())
		}
	}
	return known
}

type taskFinder struct {
	whole  *Outline
	loader *playbook.Loader
	seen   map[string]bool
	found  KnownTasks
}

func (s *taskFinder) visit(play *Play, nodes []*playbook.Node) {
	for n := range playbook.Walk(nodes) {
		if _, wanted, err := play.tagsOf(n); err == nil && !n.Holds() && !n.IsHandler && !wanted {
			continue
		}
		s.found.Nodes = append(s.found.Nodes, n)
		if n.IsInclude() {
			s.follow(play, n)
		}
	}
}

func (s *taskFinder) follow(play *Play, include *playbook.Node) {
	written := include.Args.Clone()
	written.Delete("apply")
	rendered, err := play.render(written, include)
	// A host's own variables may give a template another value than the play's.
	if err != nil || include.MoreArgs != nil || !templating.Equal(rendered, written) {
		s.found.Open = true
	}
	if err != nil {
		return
	}
	args := rendered.(*templating.Dict)
	key := include.Target(args) + templating.Repr(args)
	if s.seen[key] {
		return
	}
	s.seen[key] = true
	included, err := s.loader.Include(include, args, nil)
	if err != nil {
		s.found.Open = true // an earlier task may write the file
		return
	}
	_, handlers := playbook.Brings(included.Tasks)
	s.visit(play, slices.Concat(included.Tasks, slices.Concat(handlers...)))
}
