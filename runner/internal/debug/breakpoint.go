package debug

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
)

// breakpoint is a parsed SPEC. With no place, name, state or variable it is a condition alone.
type breakpoint struct {
	own    bool // as in steer.Break
	number int  // 0 for `until`
	spec   string

	file      string
	line      int
	anchor    anchor
	name      *regexp.Regexp
	state     string
	variable  string // it stops after a task that sets this
	condition *Condition
}

func (b *breakpoint) isNumbered() bool { return b.number > 0 }

func (b *breakpoint) hasPlace() bool { return b.name != nil || b.file != "" }

// at reports whether the breakpoint's place or name is this node's.
func (b *breakpoint) at(n *playbook.Node) bool {
	switch {
	case n.Kind == playbook.Flush || n.Kind == playbook.Included:
		return false
	case b.name != nil:
		return b.named(n, n.Title())
	case b.file == "" || n.OpensPlay() || !n.Covers(b.line):
		return false
	case n.Kind == playbook.RoleUse && n.Parent != nil && n.Parent.Kind == playbook.Included:
		return false // the line is its include_role's, which has had its stop
	}
	return b.inFile(n)
}

func (b *breakpoint) inFile(n *playbook.Node) bool {
	full, _ := filepath.Abs(b.file)
	return n.Pos.File == full || strings.HasSuffix(n.Pos.File, "/"+b.file)
}

func (b *breakpoint) named(n *playbook.Node, title string) bool {
	return b.name.MatchString(title) || !n.Holds() && b.name.MatchString(n.Qualify(title))
}

func (b *breakpoint) after() bool {
	return b.variable != "" || b.isOutcome() || b.condition.Reads("status", "duration", "result")
}

func (b *breakpoint) isOutcome() bool {
	return b.state == "failed" || b.state == "rescued" || b.state == "changed" || b.state == "unreachable"
}

// hit gives the reason why the breakpoint stops a host at a point, or "".
func (b *breakpoint) hit(p *Point, secrets *emit.Secrets) string {
	if !b.applies(p) {
		return ""
	}
	label := "until " + b.spec
	if b.isNumbered() {
		label = fmt.Sprintf("breakpoint %d: %s", b.number, b.spec)
	}
	if b.state == "hazard" {
		label += " (" + p.Hazard + ")"
	}
	if b.condition == nil {
		return label
	}
	subject := p.Job.Subject()
	secrets = secrets.Apart()
	b.condition.fill(subject, p.Job.View().Using(secrets))
	holds, err := b.condition.Holds(subject)
	if err != nil {
		return label + ", whose condition failed: " + secrets.Hide(err.Error())
	}
	if !holds {
		return ""
	}
	return label
}

func (b *breakpoint) applies(p *Point) bool {
	if b.state == "hazard" {
		return p.Hazard != ""
	}
	if b.variable != "" {
		return p.After && p.Status != event.Retrying && p.Job.Writes(b.variable)
	}
	if b.after() != p.After || p.Status == event.Skipped && !b.condition.Reads("status") {
		return false
	}
	switch {
	case b.state == "delegated":
		return p.Delegated
	case b.isOutcome():
		return string(p.Status) == b.state
	}
	if !b.hasPlace() || b.at(p.node()) || b.name != nil && b.named(p.node(), strings.TrimPrefix(p.Task.Task.Title, p.node().Qualify(""))) {
		return true
	}
	// On a block, a role or an import, a plain breakpoint stops where a host enters it; a condition is asked
	// of every task inside.
	if b.condition == nil {
		return slices.ContainsFunc(p.Entered, b.at)
	}
	for outer := range p.node().Parent.Lineage() {
		if outer.Holds() && b.at(outer) {
			return true
		}
	}
	return false
}
