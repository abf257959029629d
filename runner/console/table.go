package console

import (
	"cmp"
	"fmt"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/steer"
	"playhead/templating"
)

// Command is one entry of the table that serves the prompt, --commands, help and the manual.
type Command struct {
	Name     string
	Short    string
	Argument string // what follows the name; in brackets if it may be left out
	Help     string
	TakesAll bool // `all` may come before it
	Private  bool // its answer may reveal a secret

	run     func(*call) (string, error)
	returns bool // a host that it lets go stops again at once
}

// Commands gives the table.
func Commands() []Command {
	return []Command{
		{Name: "continue", Short: "c", run: goOn, Help: "Run on until the next breakpoint."},
		{Name: "pause", run: pause, Help: "Start no new work, and let running work finish."},
		{Name: "next", Short: "n", run: next, returns: true, Help: "Run this task on all its hosts, stepping over an include."},
		{Name: "step", Short: "s", run: step, returns: true, Help: "Run this task, or one item of its loop, for the selected host, stepping into an include."},
		{Name: "finish", run: finish, returns: true, Help: "Run to the end of this include, import or role."},
		{Name: "until", Argument: "SPEC", run: until, returns: true, Help: "Run to a place."},
		{Name: "back", Argument: "[SPEC] [anyway]", TakesAll: true, run: back, returns: true, Help: "Go back to before the last task, or that one: files, variables and pending handlers. If a change cannot be undone, it takes 'anyway'."},
		{Name: "jump", Argument: "SPEC", TakesAll: true, run: jump, Help: "Go on from an earlier or later task, undoing nothing."},
		{Name: "skip", TakesAll: true, run: releasing(steer.Skip), Help: "Leave the task out, or decline its change."},
		{Name: "try", TakesAll: true, run: releasing(steer.Try), returns: true, Help: "Run the task again, and stay stopped on its result."},
		{Name: "retry", Short: "r", TakesAll: true, run: releasing(steer.Retry), Help: "Run the task again, and go on. Only its last result counts."},
		{Name: "ignore", TakesAll: true, run: releasing(steer.Ignore), Help: "Let the task's failure pass."},
		{Name: "approve", Argument: "[rest]", TakesAll: true, run: approve, Help: "Under review, let the change go ahead. With rest, also wherever else this task makes the same change, in later batches too."},
		{Name: "review", Argument: "[on|off]", run: review, Help: "Stop before each task that would change a host, or no longer."},
		{Name: "cancel", TakesAll: true, run: cancelTask, Help: "End the selected host's running task, and stop on it as failed."},
		{Name: "drop", TakesAll: true, run: drop, Help: "Take the selected host out of the run, as failed."},
		{Name: "wake", run: wake, Help: "End a timed pause task now, as ok."},
		{Name: "forks", Argument: "N", run: setForks, Help: "Change how many hosts are worked on at once."},

		{Name: "break", Short: "b", Argument: "SPEC", run: addBreak, Help: "Add a breakpoint."},
		{Name: "breaks", run: listBreaks, Help: "List the breakpoints."},
		{Name: "delete", Argument: "N", run: deleteBreak, Help: "Remove a breakpoint."},

		{Name: "host", Argument: "NAME", run: selectHost, Help: "Select a host."},
		{Name: "where", run: where, Help: "Show the selected host's stack of play, roles, includes and blocks."},
		{Name: "print", Short: "p", Argument: "JINJA", Private: true, run: printValue, Help: "Evaluate an expression for the selected host. It may reveal a secret, and is never recorded."},
		{Name: "watch", Argument: "JINJA", run: watch, Help: "Evaluate an expression now and at every stop."},
		{Name: "unwatch", Argument: "JINJA", run: unwatch, Help: "Stop watching an expression."},
		{Name: "why", Argument: "VAR", run: why, Help: "List every definition of a variable or a part of one, the winner first, and what that is made from."},
		{Name: "route", run: route, Help: "Explain where this task runs for the selected host."},
		{Name: "preview", TakesAll: true, run: preview, Help: "Run the task in check mode and show its diff."},

		{Name: "run", Argument: "MODULE [ARGS]", TakesAll: true, run: runModule, Help: "Run a module where this task runs. The run's variables are untouched."},
		{Name: "!", Argument: "COMMAND", TakesAll: true, run: runCommand, Help: "Run a shell command where this task runs, with its account, environment and directory."},
		{Name: "shell", run: shell, Help: "Open a terminal where this task runs. What you type there is not recorded."},

		{Name: "set", Argument: "VAR=YAML", TakesAll: true, run: setVariable, Help: "Change a variable, or a part of one, for the rest of the run. It outranks every other source."},
		{Name: "arg", Argument: "NAME=YAML", TakesAll: true, run: setArgument, Help: "Change an argument of this task. The value {{ omit }} takes it away."},
		{Name: "delegate", Argument: "HOST", TakesAll: true, run: delegate, Help: "Change where this task runs."},
		{Name: "gather", Argument: "PATTERN", run: gather, Help: "Gather the facts of any hosts in the inventory, now."},
		{Name: "reload", run: reload, Help: "Read every changed file again: tasks, roles, the inventory, and variables."},

		{Name: "help", run: help, Help: "List the commands."},
		{Name: "detach", run: detach, Help: "Leave, and let the run go on alone. It waits at its stops."},
		{Name: "quit", Short: "q", Argument: "[after batch]", run: quit, Help: "Stop the run: now, or once this batch has ended, handlers and all."},
		{Name: "stay", run: stay, Help: "Take back 'quit after batch'."},
	}
}

// Line is a command as it was typed.
type Line struct {
	Command  Command
	All      bool
	Argument string
}

// Parse finds a line's command. The words of Ansible's own debugger give the commands that do the same.
func Parse(text string) (Line, error) {
	name, rest := firstWord(fromAnsible(strings.TrimSpace(text)))
	line := Line{All: name == "all"}
	if line.All {
		name, rest = firstWord(rest)
	}
	table := Commands()
	c, found := lists.Find(table, func(c Command) bool { return name != "" && (c.Name == name || c.Short == name) })
	if !found {
		hint := templating.DidYouMean(name, lists.Map(table, func(c Command) string { return c.Name }))
		return line, &event.Problem{Message: "there is no command '" + name + "'", Hint: cmp.Or(hint, "'help' lists them")}
	}
	line.Command, line.Argument = c, rest
	switch optional := strings.HasPrefix(c.Argument, "["); {
	case line.All && !c.TakesAll:
		return line, &event.Problem{Message: "'all' does not go before " + c.Name, Hint: "'help' shows [all] before the commands that take it"}
	case !optional && (c.Argument == "") != (rest == ""):
		return line, &event.Problem{Message: "the command is: " + c.Usage()}
	}
	return line, nil
}

func firstWord(line string) (word, rest string) {
	if command, ok := strings.CutPrefix(line, "!"); ok {
		return "!", strings.TrimSpace(command)
	}
	if i := strings.IndexAny(line, " \t"); i >= 0 {
		return line[:i], strings.TrimSpace(line[i:])
	}
	return line, ""
}

// Usage shows how the command is written.
func (c Command) Usage() string {
	usage := strings.TrimSpace(c.Name + " " + c.Argument)
	if c.Name == "!" {
		usage = c.Name + c.Argument
	}
	if c.TakesAll {
		return "[all] " + usage
	}
	return usage
}

func help(*call) (string, error) {
	lines := lists.Map(Commands(), func(c Command) string { return fmt.Sprintf("%-24s %s", c.Usage(), c.Help) })
	return strings.Join(lines, "\n"), nil
}
