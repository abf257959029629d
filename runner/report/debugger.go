package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/event"
)

// debuggerEvent writes what Ansible's output has no line for.
func (p *Plain) debuggerEvent(e event.Event) {
	switch e.Type {
	case event.TypeNotice:
		if e.Kind == event.NoticePrinted {
			p.line(plain, e.Message)
			return
		}
		p.toStderr(purple, "[WARNING]: "+placed(e.Pos, e.Message))
	case event.TypeHazard:
		if e.Kind == event.HazardHandlerLost && e.Row != 0 { // by a failure, of which Left undone may tell
			p.lostHandlers = append(p.lostHandlers, e)
			return
		}
		p.toStderr(purple, Hazard(e))
	case event.TypeError:
		p.toStderr(red, "[ERROR]: "+p.problem(*e.Problem))
	case event.TypeStop:
		p.stop(e.Stop)
	case event.TypeAnswer:
		if e.Problem != nil {
			p.line(red, e.Command+": "+e.Problem.Error())
		} else {
			p.line(plain, strings.TrimSuffix(e.Text, "\n"))
		}
	case event.TypeUndone:
		p.toStderr(plain, Undone(e))
		p.lostHandlers = slices.DeleteFunc(p.lostHandlers, func(lost event.Event) bool {
			return slices.ContainsFunc(e.Undone, func(u event.Undone) bool {
				return u.Kind == event.HandlerOwed && slices.Contains(u.Hosts, lost.Hosts[0])
			})
		})
	case event.TypeAttached:
		p.attached(e.Clients)
	case event.TypeAttempt:
		p.attempt(e.Attempt)
	case event.TypeUndo:
		p.undo(e)
	case event.TypeFix:
		if !e.OnlySteers() {
			p.fixes = append(p.fixes, e)
		}
	case event.TypeEnd:
		for _, lost := range p.lostHandlers {
			p.toStderr(purple, Hazard(lost))
		}
		if p.fixes != nil {
			p.line(plain, "Changes made in the debugger, which are not in the playbook:")
		}
		for _, fix := range p.fixes {
			text := strings.TrimPrefix(fix.Task+": "+fix.Text, ": ")
			if fix.Hosts != nil {
				text += ", for " + event.Names(fix.Hosts)
			}
			p.line(plain, "  "+placed(fix.Pos, text))
		}
	}
}

func placed(pos event.Pos, text string) string {
	if pos.File == "" {
		return text
	}
	return pos.String() + ": " + text
}

// problem words the error that has ended a run.
func (p *Plain) problem(problem event.Problem) string {
	pos := problem.Pos
	if !p.style.AsAnsible || pos.Line == 0 {
		return problem.Error()
	}
	if !filepath.IsAbs(pos.File) {
		pos.File = filepath.Join(p.run.Dir, pos.File)
	}
	problem.Pos.File = ""
	first, rest, _ := strings.Cut(problem.Error(), "\n")
	return strings.TrimSpace(fmt.Sprintf("%s\nOrigin: %s:%d:%d\n\n%s", first, pos.File, pos.Line, max(pos.Col, 1), rest))
}

// Hazard words a hazard event, with its fix.
func Hazard(e event.Event) string {
	return "[HAZARD " + e.Kind + "]: " + placed(e.Pos, e.Message) + "\n  fix:\n    " + strings.ReplaceAll(e.Fix, "\n", "\n    ")
}

// Undone words what a failed or stopped run leaves, and how to go on with it.
func Undone(e event.Event) string {
	var lines []string
	if len(e.Undone) > 0 {
		lines = append(lines, "Left undone")
	}
	width := 0
	for _, u := range e.Undone {
		width = max(width, min(len(event.Names(u.Hosts)), 24))
	}
	for _, u := range e.Undone {
		lines = append(lines, fmt.Sprintf("  %-*s   %s", width, event.Names(u.Hosts), u.Text))
	}
	if e.Command != "" {
		lines = append(lines, "To go on from here: "+e.Command)
	}
	return strings.Join(lines, "\n")
}

// stop says where the run waits, with one line for each place and reason.
func (p *Plain) stop(stop *event.Stop) {
	var order []string
	hosts := map[string][]string{}
	var selected event.Hold
	for _, hold := range stop.Holds {
		when := "before"
		if hold.After {
			when = "after"
		}
		key := when + " '" + hold.Task + "'" + itemAfter(" ", hold.Item) + " at " + hold.Pos.String() + " (" + hold.Reason + ")"
		if hosts[key] == nil {
			order = append(order, key)
		}
		hosts[key] = append(hosts[key], hold.Host)
		if hold.Host == stop.Selected {
			selected = hold
		}
	}
	for _, key := range order {
		p.line(purple, "stopped "+key+": "+event.Names(hosts[key]))
	}
	switch {
	case selected.Cause == event.Review || selected.Cause == event.Guess:
		p.review(stop.Holds)
	case selected.Cause == event.InFlight:
		p.line(plain, "  'retry' sends it again, and 'skip' takes it as done")
	case selected.Problem != nil:
		p.line(red, selected.Problem.Error())
	case selected.After:
		p.line(plain, "  "+selected.Host+": "+string(selected.Status)+" => "+oneLine(selected.Result))
	}
}

// review shows the changes that wait for approval, equal ones together. For a task that has no diff to show, it says what
// will run and where.
func (p *Plain) review(holds []event.Hold) {
	var changes []string
	hosts := map[string][]string{}
	for _, hold := range holds {
		if hold.Cause != event.Review && hold.Cause != event.Guess {
			continue
		}
		change := cmp.Or(strings.Replace(oneLine(hold.Args), `"_raw_params":`, `"cmd":`, 1), "(no_log hides its arguments)")
		if hold.Detail != nil && hold.Detail.Diff != "" {
			change = strings.TrimSuffix(hold.Detail.Diff, "\n")
		}
		if hold.Route != nil && hold.Route.Machine() != hold.Host {
			change = "on " + hold.Route.Machine() + ": " + change
		}
		if hosts[change] == nil {
			changes = append(changes, change)
		}
		hosts[change] = append(hosts[change], hold.Host)
	}
	for _, change := range changes {
		p.line(yellow, event.Names(hosts[change])+":")
		p.line(plain, change)
	}
}

// attempt says, in the replay of a resumed run, how it had ended before.
func (p *Plain) attempt(a *event.Attempt) {
	p.attempts++
	p.banner(a.Heading(p.attempts))
	for _, f := range a.Failures {
		where := ": [" + f.Host + "] at '" + f.Task + "'" + itemAfter(" ", f.Item)
		if f.Status == "" {
			p.line(red, strings.TrimSpace("outcome unknown"+where+"\n"+f.Output))
		} else {
			p.line(red, string(f.Status)+where+" => "+oneLine(f.Result))
		}
	}
	if a.Problem != nil {
		p.line(red, a.Problem.Error())
	}
}

func (p *Plain) attached(clients []event.Client) {
	var names []string
	for _, c := range clients {
		names = append(names, c.Name)
	}
	if names != nil {
		p.toStderr(plain, "attached to this run: "+strings.Join(names, ", "))
	}
}

// beside adds to what a stdout callback prints. Warnings wait until the run stops or ends, because a line in the
// middle of the callback's output would spoil it for a program that reads both, as ansible-runner does.
func (p *Plain) beside(e event.Event) {
	switch e.Type {
	case event.TypeNotice, event.TypeHazard:
		p.heldBack = append(p.heldBack, e)
		return
	case event.TypeResult:
		if !e.Earlier && p.shows(&e).problem {
			p.heldBack = append(p.heldBack, e)
		}
		return
	case event.TypeStop, event.TypeQuestion, event.TypeError, event.TypeUndone, event.TypeEnd:
		for _, held := range p.heldBack {
			if held.Type == event.TypeResult {
				p.place(held)
			} else {
				p.debuggerEvent(held)
			}
		}
		p.heldBack = nil
	}
	p.debuggerEvent(e)
}
