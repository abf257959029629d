package plan

import (
	"slices"

	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lookahead"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// include predicts what an include brings in, however unsure its condition. It gives nil if that cannot be followed.
func (p *Planner) include(predicted *prediction, it *item) *ledger.Include {
	n := it.Task.Node
	in := it.Include()
	if in.Args == nil {
		in.Args = argumentsButApply(it)
	}
	if in.Args == nil {
		p.leaveOut(predicted, it)
		return nil
	}
	in.Unsure = it.possible
	if it.possible != "" && includesItself(n, in) {
		return nil // it goes on until a value of the run's says stop
	}
	loaded, err := it.Task.Task.Play().Load(n, in)
	if err != nil {
		if it.possible == "" {
			p.Stream.Notice(n.Pos, "this include would fail: "+p.Stream.Problem(err, nil, "").Message)
		}
		p.leaveOut(predicted, it)
		return nil
	}
	if it.possible != "" || it.Task.Host.Position.Rescuable() {
		roles, _ := playbook.Brings([]*playbook.Node{loaded})
		for _, role := range roles {
			p.noteUnsureRole(role, role.Public)
		}
	}
	if it.Unknown.Loop != "" {
		p.mayRepeat(predicted, loaded)
	}
	return in
}

// argumentsButApply gives an include's arguments if apply is the only one that is not known, and otherwise nil.
func argumentsButApply(it *item) *templating.Dict {
	n, known := it.Task.Node, it.Task.KnownArguments(it.Prepared)
	if it.Unknown.Args == "" || n.MoreArgs != nil || n.Args.Value("apply") == nil {
		return nil
	}
	known.Delete("apply")
	if known.Len() < n.Args.Len()-1 {
		return nil
	}
	return known
}

func (p *Planner) noteUnsureRole(role *playbook.Role, public bool) {
	if !public || slices.Contains(p.unsureRoles, role) {
		return
	}
	p.unsureRoles = append(p.unsureRoles, role)
	for _, dependency := range role.Dependencies {
		p.noteUnsureRole(dependency, true)
	}
}

// includesItself reports whether the same include, of the same thing, has brought a node in.
func includesItself(n *playbook.Node, in *ledger.Include) bool {
	target := n.Target(in.Args)
	for outer := range n.Parent.Lineage() {
		if outer.Kind == playbook.Included && outer.Pos == n.Pos && outer.Name == target {
			return true
		}
	}
	return false
}

// mayRepeat marks what included tasks set as unknown before they begin: the plan walks them once, and a run may often.
func (p *Planner) mayRepeat(predicted *prediction, included *playbook.Node) {
	var writes lookahead.Writes
	for n := range playbook.Walk(included.Tasks) {
		writes.Add(n)
	}
	predicted.later = append(predicted.later, func() {
		for name, source := range writes.Names {
			markUnknown(predicted.cell.Host.Vars, vars.Set, []any{name}, vars.Unknown{From: source})
		}
	})
}

// leaveOut owns up to an include that cannot be followed, and which may have set anything.
func (p *Planner) leaveOut(predicted *prediction, it *item) {
	const source = "an include that the plan leaves out"
	p.summary.includes = append(p.summary.includes, it.Task.Node.Pos)
	p.moreHandlers = true
	p.markGap(predicted, it, func(gaps *vars.Gaps) { gaps.Names, gaps.Facts = source, source })
}
