package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
)

func planningKeys() []binding {
	return []binding{
		{planningSection, "r", "r", "Start a check, a run, a review or a step. It takes Enter.", unlessPasted(plain((*model).offerLaunch))},
		{planningSection, "space", "Space", "Choose hosts and groups, or leave some out: --limit.", unlessPasted(plain((*model).chooseHosts))},
		{planningSection, "T", "T", "Choose tags, or skip some: --tags and --skip-tags.", unlessPasted(plain((*model).chooseTags))},
		{planningSection, "E", "E", "Give variables, or take them back: -e.", unlessPasted(plain((*model).chooseVariables))},
		{planningSection, "o", "o", "Choose options, such as asking for the vault or the become password.", unlessPasted(plain((*model).chooseSwitches))},
		{planningSection, "s", "s", "Start at the selected task, or again at the first: --start-at-task.", unlessPasted(plain((*model).toggleStart))},
		{planningSection, "b", "b", "Set or clear a breakpoint on the selected row, or source line.", unlessPasted(plain((*model).toggleBreak))},
		{planningSection, "F", "F", "Stop on every failure, or no longer.", unlessPasted(plain((*model).toggleFailures))},
		{planningSection, "f", "f", "Gather the hosts' facts, so that the plan knows more. It takes Enter.", unlessPasted(plain((*model).toggleGather))},
		{planningSection, "e", "e", "Edit the task, or the place of an error, and plan again.", unlessPasted(plain((*model).edit))},
		{planningSection, "A", "A", "Plan again, with the files read anew.", unlessPasted(plain((*model).replan))},
		{planningSection, "y", "y", "Copy the command line; inside a pane, its line.", plain((*model).copyPlan)},
	}
}

func (m *model) planHints() string {
	if m.failedToLoad() {
		return "e edit  A try again  o options, passwords  space hosts  T tags  E variables"
	}
	hints := "r check or run  space hosts  T tags  E variables  "
	if row := m.grid.Cursor().Row; row != nil && row.HasChildren() {
		hints += "enter fold  "
	}
	if !m.plan.choices.Gather {
		hints += "f facts  "
	}
	return hints + "o options  b break  s start here  y copy  / find  tab pane"
}

func (m *model) offerLaunch() {
	p := m.plan
	switch {
	case p.coming != nil:
		m.say(paint.Dim, "The plan is still being worked out.")
		return
	case len(m.run.Plays) == 0:
		m.say(paint.Red, "There is nothing to run.")
		return
	}
	start := func(mode Mode) func() {
		return func() {
			p.mode = mode
			m.then(tea.Quit)
		}
	}
	m.menu = &menu{color: paint.Orange, title: "Start " + m.subject() + " on " + allHosts(m.run) + "?", takesEnter: true, choices: []choice{
		{"c", "Check: change nothing, and list what would change", start(Check)},
		{"r", "Run", start(Run)},
		{"v", "Review: ask before each change", start(Review)},
		{"s", "Step: stop before the first task", start(Step)},
	}}
}

func (m *model) toggleGather() {
	choices := &m.plan.choices
	toggle := func() {
		choices.Gather = !choices.Gather
		m.replan()
	}
	if choices.Gather {
		toggle()
	} else {
		m.confirm("Log in to "+event.Count(len(m.run.Totals), "host")+" for facts? Nothing is changed there.", toggle)
	}
}

// startName is how --start-at-task names a row.
func startName(row *state.Row) string {
	if row.Role == "" {
		return row.Name
	}
	return row.Role + " : " + row.Name
}

func (m *model) toggleStart() {
	choices, row := &m.plan.choices, m.grid.Cursor().Row
	if choices.StartAt != "" {
		choices.StartAt = ""
		m.replan()
		return
	}
	if row == nil {
		return
	}
	span := row.Span()
	row = span[max(0, slices.IndexFunc(span, (*state.Row).HasCells))]
	if why := whyNoStartAt(m.run, row); why != "" {
		m.say(paint.Red, "A run cannot start here: "+why+".")
		return
	}
	choices.StartAt = startName(row)
	m.replan()
}

func whyNoStartAt(run *state.Run, row *state.Row) string {
	for outer := row.Outer; outer != nil; outer = outer.Outer {
		if outer.Kind == event.RowInclude || outer.Kind == event.RowFlush || outer.Kind == event.RowRescue {
			return "--start-at-task does not see includes, handlers or rescue sections"
		}
	}
	name := startName(row)
	first, found := lists.Find(run.Tasks(), func(task *state.Row) bool { return startName(task) == name || task.Name == name })
	if found && (state.Place{Row: first}).Compare(state.Place{Row: row}) < 0 {
		return "an earlier task has the same name, at " + first.Pos.String()
	}
	return ""
}

func (m *model) copyPlan() {
	if m.tabs.focused {
		m.copyShown()
	} else {
		m.copy("the command", m.plan.CommandLine(m.plan.choices, NoRun))
	}
}

// planCommand runs a debugger command, if it makes sense with no run.
func (m *model) planCommand(line console.Line, text string) {
	switch name := line.Command.Name; name {
	case "break":
		m.togglePlannedBreak(line.Argument)
	case "quit":
		m.then(tea.Quit)
	case "why", "route", "where", "watch", "unwatch":
		cell := steer.Cell{Host: m.grid.Host().NameOr(""), Row: m.selectedTask()}
		m.execute(name, cell, text)
	default:
		m.say(paint.Dim, "A plan answers why, route, where, watch, host and break. r starts a run.")
	}
}

// selectedTask is the ID of the cursor's row for its host, or of the first task inside that row, or 0.
func (m *model) selectedTask() int {
	if row := m.grid.Cursor().Row; row != nil {
		if task, found := lists.Find(row.Span(), (*state.Row).HasCells); found {
			return task.IDFor(m.grid.Host())
		}
	}
	return 0
}
