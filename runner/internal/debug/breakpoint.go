package debug

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// breakpoint is a parsed SPEC. With no place, name or state it is a condition alone.
type breakpoint struct {
	number int // 0 for `until`
	spec   string

	file      string
	line      int
	name      *regexp.Regexp
	state     string
	condition *Condition
}

var (
	states    = []string{"failed", "changed", "unreachable", "delegated", "hazard"}
	placeSpec = regexp.MustCompile(`^(\S.*\.\w+|\S*/\S*):(\d+)$`)
)

// parse reads a SPEC. The warning says that it matches no task that is known so far.
func (s *Session) parse(spec string) (b *breakpoint, warning string, err error) {
	spec = strings.TrimSpace(spec)
	if spec == "" {
		return nil, "", errors.New("say where to stop: FILE:LINE, a task's name, " + strings.Join(states, ", ") + ", or 'if EXPR'")
	}
	known := s.run.Known()
	b = &breakpoint{spec: spec, name: glob(spec)}
	if !slices.Contains(states, spec) && slices.ContainsFunc(known, b.at) {
		return b, "", nil
	}
	where, condition, conditional := splitCondition(spec, known)
	b.name = nil
	if conditional {
		if b.condition, err = Compile(strings.TrimSpace(condition)); err != nil {
			return nil, "", err
		}
	}
	switch place := placeSpec.FindStringSubmatch(where); {
	case where == "" || slices.Contains(states, where):
		b.state = where
		return b, "", nil
	case place != nil:
		b.file = filepath.Clean(place[1])
		b.line, _ = strconv.Atoi(place[2])
	default:
		b.name = glob(where)
	}
	if slices.ContainsFunc(known, b.at) {
		return b, "", nil
	}
	warning = "the breakpoint '" + where + "' matches no known task"
	titles := slices.Clone(states)
	for _, n := range known {
		titles = append(titles, n.Title())
	}
	if near := templating.Suggest(where, titles); near != "" {
		warning += "; did you mean '" + near + "'?"
	}
	return b, warning, nil
}

// splitCondition cuts at " if ". A task's name may hold that word too, so a cut that leaves a name is preferred.
func splitCondition(spec string, known []*playbook.Node) (where, condition string, found bool) {
	parts := strings.Split(" "+spec, " if ")
	cut := 1
	for i := len(parts) - 1; i > 1; i-- {
		if candidate := (&breakpoint{name: glob(strings.TrimSpace(strings.Join(parts[:i], " if ")))}); slices.ContainsFunc(known, candidate.at) {
			cut = i
			break
		}
	}
	return strings.TrimSpace(strings.Join(parts[:cut], " if ")), strings.Join(parts[cut:], " if "), len(parts) > 1
}

func glob(pattern string) *regexp.Regexp {
	pattern = strings.ToValidUTF8(pattern, "")
	if n := len(pattern); n > 1 && pattern[0] == pattern[n-1] && strings.ContainsAny(pattern[:1], `"'`) {
		pattern = pattern[1 : n-1]
	}
	return regexp.MustCompile("^(?s:" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + ")$")
}

// at reports whether the breakpoint's place or name is this node's.
func (b *breakpoint) at(n *playbook.Node) bool {
	switch {
	case n.Kind == playbook.Flush || n.Kind == playbook.Included:
		return false
	case b.name != nil:
		return b.named(n, n.Title())
	case b.file == "" || n == n.Play.Gather || !n.Covers(b.line):
		return false
	case n.Kind == playbook.RoleUse && n.Parent != nil && n.Parent.Kind == playbook.Included:
		return false // the line is its include_role's, which has had its stop
	}
	full, _ := filepath.Abs(b.file)
	return n.Pos.File == full || strings.HasSuffix(n.Pos.File, "/"+b.file)
}

func (b *breakpoint) named(n *playbook.Node, title string) bool {
	return b.name.MatchString(title) || !n.Holds() && b.name.MatchString(n.Qualify(title))
}

func (b *breakpoint) after() bool {
	return b.state == "failed" || b.state == "changed" || b.state == "unreachable" || b.condition.Reads("status", "duration", "result")
}

// hit gives the reason why the breakpoint stops a host at a point, or "".
func (b *breakpoint) hit(p *Point) string {
	if !b.applies(p) {
		return ""
	}
	label := "until " + b.spec
	if b.number > 0 {
		label = fmt.Sprintf("breakpoint %d: %s", b.number, b.spec)
	}
	if b.state == "hazard" {
		label += " (" + p.Hazard + ")"
	}
	if b.condition == nil {
		return label
	}
	subject := p.Job.Subject()
	b.condition.fill(subject, p.Job.View())
	holds, err := b.condition.Holds(subject)
	if err != nil {
		return label + ", whose condition failed: " + err.Error()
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
	if b.after() != p.After || p.Status == event.Skipped && !b.condition.Reads("status") {
		return false
	}
	switch b.state {
	case "delegated":
		return p.Delegated
	case "failed", "changed", "unreachable":
		return string(p.Status) == b.state
	}
	if b.name == nil && b.file == "" || b.at(p.Node) || b.name != nil && b.named(p.Node, strings.TrimPrefix(p.Title, p.Node.Qualify(""))) {
		return true
	}
	// On a block, a role or an import, a plain breakpoint stops where a host enters it; a condition is asked
	// of every task inside.
	if b.condition == nil {
		return slices.ContainsFunc(p.Entered, b.at)
	}
	for outer := range p.Node.Parent.Lineage() {
		if outer.Holds() && b.at(outer) {
			return true
		}
	}
	return false
}

// keywordHit gives the reason why a task's `debugger:` keyword stops it, or "".
func keywordHit(p *Point) string {
	failed := p.Status == event.Failed || p.Status == event.Rescued
	stops := map[string]bool{
		"always":         p.Status != event.Retrying,
		"on_failed":      failed,
		"on_unreachable": p.Status == event.Unreachable,
		"on_skipped":     p.Status == event.Skipped,
		OnTrouble:        failed || p.Status == event.Unreachable,
	}
	if p.After && stops[p.Debugger] {
		return "debugger: " + p.Debugger
	}
	return ""
}

// OnTrouble is Point.Debugger under `strategy: debug` or enable_task_debugger.
const OnTrouble = "on_failed or on_unreachable"
