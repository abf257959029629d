package editor

import (
	"slices"
	"strings"

	"github.com/google/go-dap"

	"playhead/runner/event"
	"playhead/runner/report"
	"playhead/runner/state"
)

// runView is what the editor has been told of the run.
type runView struct {
	adapter *adapter
	plain   *report.Plain
	history int // the Seq of the last event from before the editor came
	asked   int // the Seq of the last question that was put to it

	*state.Run
	hosts []string // thread n is hosts[n-1]
	batch []string // the hosts that are threads now

	ready      bool // the editor has been asked for its breakpoints
	configured bool // and has given them
	announce   bool // the editor has yet to hear of the stop
	moving     bool // the editor itself has let the run go on
	stopping   bool
}

func newRunView(a *adapter, history int) *runView {
	return &runView{
		adapter: a, history: history, Run: state.New(),
		plain: report.NewPlain(output{a, "stdout"}, output{a, "stderr"}, report.Style{}),
	}
}

// output is one of the editor's streams of text.
type output struct {
	adapter  *adapter
	category string
}

func (o output) Write(text []byte) (int, error) {
	o.adapter.sendEvent("output", &dap.OutputEvent{Body: dap.OutputEventBody{Category: o.category, Output: string(text)}})
	return len(text), nil
}

func (a *adapter) handleEvent(e event.Event, open bool) {
	p := a.run
	if !open {
		a.events = nil
		if p.Exit == nil {
			p.say("The run was cut off. To go on from here: playhead resume")
		}
		p.End()
		p.flush()
		a.sendEvent("terminated", &dap.TerminatedEvent{})
		return
	}
	p.print(e)
	p.fold(e)
	if e.Seq >= p.history {
		p.ask()
	}
	waits := e.Type == event.TypeStop || e.Type == event.TypePlay && a.entry == noEntry
	if !p.ready && e.Seq >= p.history && (waits || p.history > 0 && p.batch != nil) {
		p.ready = true
		a.sendEvent("initialized", &dap.InitializedEvent{})
	}
	if len(a.events) == 0 || p.announce {
		p.flush()
	}
}

func (p *runView) print(e event.Event) {
	switch {
	case e.Type == event.TypeAnswer: // it is the response to a request
	case e.Type == event.TypeStop, e.Type == event.TypeQuestion: // they are shown only if the run still waits
	case e.Type == event.TypeAttached:
		e.Clients = slices.DeleteFunc(slices.Clone(e.Clients), func(c event.Client) bool { return c.ID == p.adapter.id })
		if e.Seq > p.history {
			p.plain.Write(e)
		}
	case e.Type == event.TypeOutput && e.Seq > p.history:
		_ = p.plain.Flush()
		var lines strings.Builder
		for line := range strings.Lines(e.Text) {
			lines.WriteString(e.Host + " | " + strings.TrimSuffix(line, "\n") + "\n")
		}
		_, _ = output{p.adapter, e.Stream}.Write([]byte(report.Harmless(lines.String())))
	default:
		p.plain.Write(e)
	}
}

// say writes a line of the debugger's own, after all that the run has printed.
func (p *runView) say(text string) {
	_ = p.plain.Flush() // output never fails
	_, _ = output{p.adapter, "console"}.Write([]byte(report.Harmless(text) + "\n"))
}

// ask puts the run's open question to the editor, once.
func (p *runView) ask() {
	if len(p.Questions) == 0 || p.Questions[0].Seq == p.asked {
		return
	}
	question := p.Questions[0]
	p.asked = question.Seq
	if question.Private {
		p.say(question.Text + "(answer with 'playhead attach', or in the debug console, which shows and keeps what you type)")
	} else {
		p.say(question.Text + "(answer in the debug console, or with 'playhead attach')")
	}
}

// explain prints what an editor has no place for: a result, an error, or what the run needs in order to go on.
func (p *runView) explain(hold *event.Hold) {
	needsVerdict := slices.Contains([]event.Cause{event.Review, event.Guess, event.InFlight}, hold.Cause)
	if needsVerdict || hold.After || hold.Problem != nil {
		p.plain.Write(event.Event{Type: event.TypeStop, Stop: p.Stop})
		_ = p.plain.Flush()
	}
	switch {
	case hold.Cause == event.InFlight:
		p.say("(in the debug console, type :retry or :skip)")
	case needsVerdict:
		p.say("(in the debug console, type :approve, :all approve or :skip)")
	}
}

func (p *runView) fold(e event.Event) {
	if e.Type == event.TypeResume {
		p.resume()
	}
	p.Fold(&e)
	switch e.Type {
	case event.TypePlay:
		p.changeThreads(e.Play.Hosts)
	case event.TypeStop:
		p.announce = p.announce || p.configured
	case event.TypeEnd:
		p.announce = false
		p.flush()
		p.adapter.sendEvent("exited", &dap.ExitedEvent{Body: dap.ExitedEventBody{ExitCode: *e.Exit}})
	}
}

func (p *runView) resume() {
	if p.Stop != nil && p.configured && !p.moving {
		p.adapter.sendEvent("continued", &dap.ContinuedEvent{Body: dap.ContinuedEventBody{ThreadId: p.thread(p.Stop.Selected), AllThreadsContinued: true}})
	}
	p.announce = false
	p.moving = false
	p.adapter.references = nil
}

func (p *runView) changeThreads(batch []string) {
	changed := func(from, to []string, reason string) {
		for _, host := range from {
			if p.ready && !slices.Contains(to, host) {
				p.adapter.sendEvent("thread", &dap.ThreadEvent{Body: dap.ThreadEventBody{Reason: reason, ThreadId: p.thread(host)}})
			}
		}
	}
	changed(p.batch, batch, "exited")
	changed(batch, p.batch, "started")
	p.batch = append([]string{}, batch...)
}

// delegateOf names the machine on which a host's latest task runs, or is "" for the host itself.
func (p *runView) delegateOf(host string) string {
	h := p.Current().Host(host)
	if h == nil || h.At == nil {
		return ""
	}
	turns := h.At.Cell(h).Outcomes(h.At.Play)
	if len(turns) == 0 {
		return ""
	}
	return turns[len(turns)-1].Delegate.NameOr("")
}

// thread gives a host's number, which it keeps for the whole session.
func (p *runView) thread(host string) int {
	if !slices.Contains(p.hosts, host) {
		p.hosts = append(p.hosts, host)
	}
	return slices.Index(p.hosts, host) + 1
}

// hostsOf gives a thread's host, or none for a number that is no thread's.
func (p *runView) hostsOf(thread int) []string {
	if thread < 1 || thread > len(p.hosts) {
		return nil
	}
	return p.hosts[thread-1 : thread]
}

func (p *runView) holdOf(hosts []string) *event.Hold {
	if p.Stop == nil {
		return nil
	}
	host := p.Stop.Selected
	if hosts != nil {
		host = hosts[0]
	}
	if i := slices.IndexFunc(p.Stop.Holds, func(h event.Hold) bool { return h.Host == host }); i >= 0 {
		return &p.Stop.Holds[i]
	}
	return nil
}

// flush sends the text that was held back, and then tells of a stop.
func (p *runView) flush() {
	if p == nil {
		return
	}
	_ = p.plain.Flush() // output never fails
	if !p.announce || p.Stop == nil {
		return
	}
	p.announce = false
	hold := p.holdOf(nil)
	p.explain(hold)
	stopped := dap.StoppedEventBody{Reason: p.reason(hold), Description: hold.Reason, ThreadId: p.thread(hold.Host), AllThreadsStopped: true}
	if stopped.Reason == "exception" {
		stopped.Text = failureText(hold)
	}
	if hold.Break != 0 && stopped.Reason == "breakpoint" {
		stopped.HitBreakpointIds = []int{hold.Break}
	}
	p.adapter.entry = noEntry
	p.adapter.sendEvent("stopped", &dap.StoppedEvent{Body: stopped})
}

func (p *runView) reason(hold *event.Hold) string {
	switch {
	case p.adapter.entry == stopOnEntry:
		return "entry"
	case hold.Status.Failure() || hold.Break != 0 && slices.Contains(p.adapter.breaks[""], hold.Break):
		return "exception"
	case hold.Cause == event.Breakpoint || hold.Cause == event.Keyword:
		return "breakpoint"
	case hold.Cause == event.Stepped || hold.Cause == event.Tried:
		return "step"
	}
	return "pause"
}
