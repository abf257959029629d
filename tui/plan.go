package tui

import (
	"context"
	"fmt"
	"io"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/panes"
)

// Choices is what the operator may change about a run while looking at its plan.
type Choices struct {
	Limit          string
	Tags, SkipTags []string
	StartAt        string
	ExtraVars      []string
	Breaks         []string
	Switches       []string // the long names of those of the Planner's that are on
	Gather         bool     // for the plan only
}

// Mode is how a run is started from its plan.
type Mode int

// The modes.
const (
	NoRun Mode = iota
	Check
	Run
	Review
	Step
)

// Planner makes the plans of some playbooks.
type Planner interface {
	// Start begins a plan, which answers questions about itself until ctx ends.
	Start(context.Context, Choices) (steer.Handle, error)
	// CommandLine is what would start the run, with passwords masked.
	CommandLine(Choices, Mode) string
	// Switches lists the flags without a value that may be chosen.
	Switches() []Switch
	// Mask hides the passwords in a value of -e.
	Mask(extraVars string) string
}

// Switch is a flag's long name, and what it does.
type Switch struct{ Name, Help string }

// Launch is how a plan's screen closed.
type Launch struct {
	Choices
	Mode     Mode
	Exit     int // of the last plan
	Hazards  int
	BySignal bool
}

// planning is the screen's state while it shows a plan.
type planning struct {
	Planner
	ctx     context.Context
	choices Choices
	mode    Mode
	shown   *planJob
	coming  *planJob     // it will replace shown; nil if that is up to date
	whole   *planJob     // of all hosts and tags, once a list of those is asked for
	known   []*state.Run // the plans that hosts and tags are offered from
	chooser *chooser
}

// planJob is one plan. Until it has ended, only the goroutine that reads its events touches run.
type planJob struct {
	handle steer.Handle
	events <-chan event.Event
	cancel context.CancelFunc
	run    *state.Run
}

// planned says that a plan has ended, or waits for the answer to a question.
type planned struct {
	job      *planJob
	question *event.Event
}

// Plan shows what some playbooks would do, until the operator starts a run or leaves. A plan that cannot be loaded
// only has its error written to out, unless it was asked for on another screen.
func Plan(planner Planner, choices Choices, fromScreen bool, out io.Writer) (launch Launch, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	p := &planning{Planner: planner, ctx: ctx, choices: choices}
	if p.coming, err = p.start(choices); err != nil {
		return launch, err
	}
	m := newModel(newClient(ctx, Live{Handle: p.coming.handle, Role: steer.Answers}), themeFor(out))
	m.plan, m.follow = p, false
	m.run.Info.Plan = true
	m.tabs.list(panes.Hosts, panes.Route, panes.Variables, panes.Source, panes.Hazards, panes.Console)
	// A program that gives a password may need the terminal, and has had it by the first play.
	question := p.coming.readUntil(event.TypePlay, event.TypeQuestion)
	if question != nil && question.Type == event.TypePlay {
		m.then(p.coming.read)
	} else {
		m.takePlan(planned{p.coming, question})
	}
	if fromScreen || !m.failedToLoad() {
		err = m.show(m, out)
	}
	launch = Launch{Choices: p.choices, Mode: p.mode, Hazards: len(m.run.Hazards), BySignal: m.screen.closedBy() != nil}
	if m.run.Exit != nil {
		launch.Exit = *m.run.Exit
	}
	_, _ = io.WriteString(out, m.theme.Print(m.planSummary())) // the terminal may be gone
	return launch, err
}

// planSummary is what stays in the scrollback: why there is no plan, or the command that it stands for.
func (m *model) planSummary() []paint.Line {
	var page pane.Page
	if m.failedToLoad() {
		addNotices(&page, m.run)
		addErrors(&page, m.run)
	} else {
		page.Add(paint.Cyan.Text(m.plan.CommandLine(m.plan.choices, m.plan.mode)))
	}
	return page.Unwrapped()
}

func (p *planning) start(choices Choices) (*planJob, error) {
	ctx, cancel := context.WithCancel(p.ctx)
	handle, err := p.Start(ctx, choices)
	if err != nil {
		cancel()
		return nil, err
	}
	return &planJob{handle: handle, events: handle.Subscribe(ctx), cancel: cancel, run: state.New()}, nil
}

// readUntil folds events up to one of some types, and gives that one, or nil at their end.
func (j *planJob) readUntil(types ...event.Type) *event.Event {
	for e := range j.events {
		j.run.Fold(&e)
		if slices.Contains(types, e.Type) {
			return &e
		}
	}
	j.run.End()
	return nil
}

func (j *planJob) read() tea.Msg { return planned{j, j.readUntil(event.TypeQuestion)} }

// replan works out the plan for the choices as they are now. The old one stays on the screen meanwhile.
func (m *model) replan() {
	p := m.plan
	job, err := p.start(p.choices)
	if err != nil {
		m.say(paint.Red, err.Error())
		return
	}
	if p.coming != nil {
		p.coming.cancel()
	}
	p.coming = job
	m.run.Questions = nil
	m.then(job.read)
}

func (m *model) takePlan(news planned) {
	p, job := m.plan, news.job
	switch {
	case job == p.whole:
		job.cancel()
		if news.question == nil && len(job.run.Plays) > 0 {
			p.known = append(p.known, job.run)
		} else {
			p.whole = nil // it is tried again when a list is next opened
		}
	case job != p.coming:
	case news.question != nil:
		m.client.Handle = job.handle
		m.run.Questions = append(m.run.Questions, *news.question)
		m.then(job.read)
	default:
		m.showPlan(job)
	}
}

func (m *model) showPlan(job *planJob) {
	p := m.plan
	if p.shown != nil {
		p.shown.cancel()
	}
	if len(p.known) == 0 && len(job.run.Plays) > 0 {
		p.known = append(p.known, job.run)
	}
	told := m.run.Log
	p.shown, p.coming = job, nil
	m.run = job.run
	m.client = newClient(p.ctx, Live{Handle: job.handle, Role: steer.Answers})
	m.lookups = newLookups(m.client)
	m.grid.Replace(m.run)
	m.tabs.offeredAt = state.Place{}
	m.markBreaks()
	m.clearStatus()
	for _, e := range m.run.Log {
		isNew := !slices.ContainsFunc(told, func(old event.Event) bool { return old.Message == e.Message })
		if e.Type == event.TypeNotice && e.Kind == "" && isNew {
			m.say(paint.Yellow, e.Message)
		}
	}
	if problem := m.loadProblem(); problem != nil && !m.failedToLoad() {
		m.say(paint.Red, "The plan breaks off: "+problem.Message)
		m.offer(panes.Console)
	}
}

// planSize counts the tasks that some host may run, and those of them that only the run can tell about.
func planSize(run *state.Run) (tasks, unsure int) {
	for _, row := range run.Rows() {
		if row.HasCells() && row.Tally(false).Total() > 0 {
			tasks++
		}
		if row.Reasons != nil {
			unsure++
		}
	}
	return tasks, unsure
}

func (m *model) drawPlanHeader(c paint.Canvas) {
	var right paint.Line
	switch {
	case m.plan.coming != nil && m.plan.choices.Gather:
		right = paint.Line{paint.Cyan.Text("gathering…")}
	case m.plan.coming != nil:
		right = paint.Line{paint.Cyan.Text("planning…")}
	case m.loadProblem() != nil:
		right = paint.Line{paint.Red.Strong("error")}
	case len(m.run.Hazards) > 0:
		right = paint.Line{paint.Orange.Strong(event.Count(len(m.run.Hazards), "hazard"))}
	}
	line := paint.Line{paint.Blue.Badge("PLAN"), paint.Plain.Strong(" " + m.subject())}
	if len(m.run.Plays) > 0 {
		hosts := event.Count(len(m.run.Totals), "host")
		if all := len(m.plan.hosts()); all > len(m.run.Totals) {
			hosts = fmt.Sprintf("%d of %d hosts", len(m.run.Totals), all)
		}
		tasks, unsure := planSize(m.run)
		line = append(line, paint.Plain.Text("   "+hosts+"   "+event.Count(tasks, "task")))
		if unsure > 0 {
			line = append(line, paint.Dim.Text(fmt.Sprintf(", %d only the run can tell", unsure)))
		}
	}
	c.Put(0, 0, line.Cut(c.PutRight(c.W-1, 0, right)-1)...)
	c.Repeat(0, c.W, progressLine, paint.Rule.Text("─"))
}

// commandLines is the command that the plan stands for, as it lies above the hints.
func (m *model) commandLines() []pane.Line {
	const most = 3
	var page pane.Page
	page.Say(m.width-pane.Margin, paint.Line{paint.Dim.Text("$ ")}, paint.Cyan.Text(m.plan.CommandLine(m.plan.choices, NoRun)))
	return page.Lines[:min(len(page.Lines), most)]
}
