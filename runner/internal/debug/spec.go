package debug

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/runner/steer"
	"playhead/templating"
)

// This file reads a breakpoint's SPEC, and says whether it can match anything.

var (
	placeSpec = regexp.MustCompile(`^(\S.*\.\w+|\S*/\S*):(\d+)$`)
	setSpec   = regexp.MustCompile(`^set\s+([A-Za-z_]\w*)$`)
	templates = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*%\}`)
)

// unmatchedError says that a breakpoint matches nothing that is known so far.
type unmatchedError struct {
	message, hint string
	hopeless      bool // and nothing that is still to be read could match it
}

func (d *unmatchedError) Error() string {
	if d.hint == "" {
		return d.message
	}
	return d.message + "; " + d.hint
}

func (s *Session) parse(text string) (*breakpoint, *unmatchedError, error) {
	known := s.run.Outline.KnownTasks()
	b, where, err := parseSpec(text, known.Nodes)
	if err != nil {
		return nil, nil, err
	}
	b.anchor = anchorOf(b, known.Nodes)
	if d := s.unknownHost(b, known); d != nil {
		return b, d, nil
	}
	if !b.hasPlace() || slices.ContainsFunc(known.Nodes, b.at) {
		return b, nil, nil
	}
	return b, unmatched(b, where, known), nil
}

// parseSpec also gives the part before the condition.
func parseSpec(text string, known []*playbook.Node) (*breakpoint, string, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, "", errors.New("say where to stop: FILE:LINE, a task's name, " + strings.Join(steer.BreakStates, ", ") + ", 'set VAR' or 'if EXPR'")
	}
	if !slices.Contains(steer.BreakStates, text) && isNamed(text, known) {
		return &breakpoint{spec: text, name: glob(text)}, text, nil
	}
	b := &breakpoint{spec: text}
	where, condition, conditional := splitCondition(text, known)
	if conditional {
		var err error
		if b.condition, err = Compile(strings.TrimSpace(condition)); err != nil {
			return nil, "", err
		}
	}
	place, set := placeSpec.FindStringSubmatch(where), setSpec.FindStringSubmatch(where)
	switch {
	case where == "" || slices.Contains(steer.BreakStates, where):
		b.state = where
	case place != nil:
		b.file = filepath.Clean(place[1])
		b.line, _ = strconv.Atoi(place[2]) // one too large matches nothing
	case set != nil && !isNamed(where, known):
		b.variable = set[1]
	default:
		b.name = glob(where)
	}
	return b, where, nil
}

func isNamed(pattern string, known []*playbook.Node) bool {
	return slices.ContainsFunc(known, (&breakpoint{name: glob(pattern)}).at)
}

// splitCondition cuts at " if ". A task's name may hold that word too, so a cut that leaves a name is preferred.
func splitCondition(text string, known []*playbook.Node) (where, condition string, found bool) {
	parts := strings.Split(" "+text, " if ")
	before := func(cut int) string { return strings.TrimSpace(strings.Join(parts[:cut], " if ")) }
	cut := max(1, len(parts)-1)
	for cut > 1 && !isNamed(before(cut), known) {
		cut--
	}
	return before(cut), strings.Join(parts[cut:], " if "), len(parts) > 1
}

// glob takes only a star as a wildcard, since brackets and question marks are common in the names of tasks.
func glob(pattern string) *regexp.Regexp {
	pattern = unquoted(strings.ToValidUTF8(pattern, ""))
	return regexp.MustCompile("^(?s:" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + ")$")
}

func unquoted(text string) string {
	if n := len(text); n > 1 && text[0] == text[n-1] && strings.ContainsAny(text[:1], `"'`) {
		return text[1 : n-1]
	}
	return text
}

func unmatched(b *breakpoint, where string, known outline.KnownTasks) *unmatchedError {
	titles := slices.Clone(steer.BreakStates)
	open := known.Open
	for _, n := range known.Nodes {
		titles = append(titles, n.Title())
		if b.name != nil && mayBeNamed(n, unquoted(where)) {
			return nil
		}
		if b.file != "" && b.inFile(n) {
			open = false // the file is known, and has no task on that line
		}
	}
	d := &unmatchedError{message: "the breakpoint '" + where + "' matches no task that will run", hint: templating.DidYouMean(where, titles), hopeless: !open}
	if open {
		d.message = "the breakpoint '" + where + "' matches no known task, so it stops the run only if an include brings one in"
	}
	return d
}

// mayBeNamed reports whether a name with templates in it could be rendered so that a pattern matches.
func mayBeNamed(n *playbook.Node, pattern string) bool {
	for _, title := range []string{n.Title(), n.Qualify(n.Title())} {
		if n.Holds() || !templates.MatchString(title) {
			return false
		}
		shape := templates.ReplaceAllString(title, "*")
		start, _, wild := strings.Cut(pattern, "*")
		fixed, _, _ := strings.Cut(shape, "*")
		if glob(shape).MatchString(pattern) || wild && start != "" && strings.HasPrefix(start, fixed) {
			return true
		}
	}
	return false
}

// unknownHost finds a condition that holds only for a host which is not in the run.
func (s *Session) unknownHost(b *breakpoint, known outline.KnownTasks) *unmatchedError {
	if b.condition == nil || b.condition.host == "" {
		return nil
	}
	name := b.condition.host
	all, _ := s.run.Outline.Match("all") // a bad --limit has been reported
	if slices.Contains(all, name) || vars.IsLoopback(name) {
		return nil
	}
	adds := slices.ContainsFunc(known.Nodes, func(n *playbook.Node) bool {
		return turn.Traits(n.Module).Has(spec.ChangesInventory) || n.Kind == playbook.Meta && n.MetaAction() == "refresh_inventory"
	})
	return &unmatchedError{message: "the breakpoint is for the host '" + name + "', which is not in this run", hint: templating.DidYouMean(name, all), hopeless: !adds && !known.Open}
}
