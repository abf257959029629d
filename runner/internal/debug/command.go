package debug

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/templating"
)

// Command is one entry of the table that serves the prompt, --commands, help and the manual.
type Command struct {
	Name     string
	Short    string
	Argument string // what follows the name; in brackets if it may be left out
	Help     string
	TakesAll bool // `all` may come before it

	do func(s *Session, r request) (string, error)
}

type request struct {
	argument string
	all      bool
}

// Commands returns the table.
func Commands() []Command {
	return []Command{
		{"continue", "c", "", "Run on until the next breakpoint.", false, (*Session).resume},
		{"pause", "", "", "Start no new work, and let running work finish.", false, (*Session).pause},
		{"next", "n", "", "Run this task on all its hosts, stepping over an include.", false, (*Session).next},
		{"step", "s", "", "Run this task, or one item of its loop, for the selected host, stepping into an include.", false, (*Session).step},
		{"finish", "", "", "Run to the end of this include, import or role.", false, (*Session).finish},
		{"until", "", "SPEC", "Run to a place.", false, (*Session).until},
		{"skip", "", "", "Leave the task out.", true, releasing(Skip)},
		{"retry", "r", "", "Run the task again. Only its last result counts.", true, releasing(Retry)},
		{"ignore", "", "", "Let the task's failure pass.", true, releasing(Ignore)},
		{"break", "b", "SPEC", "Add a breakpoint.", false, (*Session).addBreak},
		{"breaks", "", "", "List the breakpoints.", false, (*Session).listBreaks},
		{"delete", "", "N", "Remove a breakpoint.", false, (*Session).deleteBreak},
		{"host", "", "NAME", "Select a host.", false, (*Session).selectHost},
		{"where", "", "", "Show the selected host's stack of play, roles, includes and blocks.", false, (*Session).where},
		{"print", "p", "JINJA", "Evaluate an expression for the selected host. It may reveal a secret, and is never recorded.", false, (*Session).print},
		{"watch", "", "JINJA", "Evaluate an expression now and at every stop.", false, (*Session).watch},
		{"unwatch", "", "JINJA", "Stop watching an expression.", false, (*Session).unwatch},
		{"why", "", "VAR", "List every definition of a variable, the winner first.", false, (*Session).why},
		{"route", "", "", "Explain where this task runs for the selected host.", false, (*Session).route},
		{"preview", "", "", "Run the task in check mode and show its diff.", false, (*Session).preview},
		{"set", "", "VAR=YAML", "Change a variable for the rest of the run. It outranks every other source.", true, (*Session).set},
		{"arg", "", "NAME=YAML", "Change an argument of this task. The value {{ omit }} takes it away.", true, (*Session).arg},
		{"delegate", "", "HOST", "Change where this task runs.", true, (*Session).delegate},
		{"gather", "", "PATTERN", "Gather the facts of any hosts in the inventory, now.", false, (*Session).gather},
		{"reload", "", "", "Read this task again from its file.", false, (*Session).reload},
		{"help", "", "", "List the commands.", false, (*Session).help},
		{"quit", "q", "", "Stop the run.", false, (*Session).quit},
	}
}

// Execute runs one command. What it says comes as an answer event.
func (s *Session) Execute(line string) {
	s.commanding.Lock()
	defer s.commanding.Unlock()
	s.execute(line)
}

func (s *Session) execute(line string) {
	line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	if line == "" || line[0] == '#' {
		return
	}
	command, r, err := parseCommand(line)
	answer := event.Event{Type: event.TypeAnswer, Command: line, Private: command.Name == "print"}
	if err == nil {
		answer.Text, err = command.do(s, r)
	}
	if command.Name == "set" || command.Name == "arg" {
		answer.Command = strings.TrimSuffix(line, r.argument) + s.shownAssignment(r.argument)
	}
	if err != nil {
		answer.Problem = s.stream.Problem(err, nil, "")
		answer.Message = answer.Problem.Message
	}
	if err != nil || answer.Text != "" {
		s.stream.Send(answer)
	}
}

func parseCommand(line string) (Command, request, error) {
	var r request
	name, rest := firstWord(line)
	if r.all = name == "all"; r.all {
		name, rest = firstWord(rest)
	}
	r.argument = rest
	table := Commands()
	i := slices.IndexFunc(table, func(c Command) bool { return name != "" && (c.Name == name || c.Short == name) })
	if i < 0 {
		var names []string
		for _, c := range table {
			names = append(names, c.Name)
		}
		hint := "'help' lists them"
		if near := templating.Suggest(name, names); near != "" {
			hint = "did you mean '" + near + "'?"
		}
		return Command{}, r, &templating.Error{Msg: "there is no command '" + name + "'", Hint: hint}
	}
	c := table[i]
	switch {
	case r.all && !c.TakesAll:
		return c, r, errors.New("'all' goes only before skip, retry, ignore, set, arg and delegate")
	case (c.Argument == "") != (rest == ""):
		return c, r, errors.New("the command is: " + c.Usage())
	}
	return c, r, nil
}

func firstWord(line string) (word, rest string) {
	if i := strings.IndexAny(line, " \t"); i >= 0 {
		return line[:i], strings.TrimSpace(line[i:])
	}
	return line, ""
}

// Usage shows how the command is written.
func (c Command) Usage() string {
	usage := strings.TrimSpace(c.Name + " " + c.Argument)
	if c.TakesAll {
		return "[all] " + usage
	}
	return usage
}

func (s *Session) help(request) (string, error) {
	var lines []string
	for _, c := range Commands() {
		lines = append(lines, fmt.Sprintf("%-21s %s", c.Usage(), c.Help))
	}
	return strings.Join(lines, "\n"), nil
}

func (s *Session) quit(request) (string, error) {
	s.run.Quit()
	return "", nil
}
