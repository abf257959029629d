// Package report turns a run's events into text: Ansible's default output, or lines of JSON.
package report

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"playhead/runner/event"
	"playhead/runner/lib/account"
	"playhead/runner/lib/textwidth"
)

// Style is how plain output looks.
type Style struct {
	Colour  bool
	Log     bool // each entry begins with the time, the process and the account, as in Ansible's log_path
	Earlier bool // print what a resumed run did before it was resumed, too
	// Beside leaves out what a stdout callback prints, and keeps the warnings, the places of failures and the debugger's words.
	Beside bool
	// AsAnsible places an error in a playbook as ansible-playbook does, for the tools that read it.
	AsAnsible bool
	Width     int // of the terminal, or 0
}

// Plain writes Ansible's default output. What playhead adds to it goes to standard error.
type Plain struct {
	out, extra *bufio.Writer
	style      Style

	printing
	free        bool
	rewound     bool
	shown       int // the row whose header was printed last
	fixes       []event.Event
	attempts    int // how many earlier ones were printed
	placed      int // the row whose failure was last given its place
	now         time.Time
	profile     profile
	unannounced *event.Play

	lostHandlers []event.Event // hazards that wait for the end
	heldBack     []event.Event // see beside
}

// NewPlain starts a report.
func NewPlain(stdout, stderr io.Writer, style Style) *Plain {
	return &Plain{out: bufio.NewWriter(stdout), extra: bufio.NewWriter(stderr), style: style, printing: newPrinting(), profile: profile{byPlace: map[string]*timedTask{}}}
}

// Flush writes out what was held back. Call it whenever no event is waiting.
func (p *Plain) Flush() error {
	_ = p.extra.Flush() // a closed standard error is no reason to stop
	return p.out.Flush()
}

// Write takes the next event.
func (p *Plain) Write(e event.Event) {
	if e.Unmasked != nil {
		e = *e.Unmasked
	}
	p.note(&e)
	p.now = e.Time
	if e.Type == event.TypeRun {
		p.profile.began, p.profile.latest = e.Time, e.Time
	}
	if p.style.Beside {
		p.beside(e)
		return
	}
	p.rewound = p.rewound || e.Type == event.TypeRewind
	if (p.rewound || p.run.Resumed && !p.style.Earlier) && p.omits(e) {
		return
	}
	if p.run.AdHoc {
		p.adHoc(e)
		return
	}
	switch e.Type {
	case event.TypePlay:
		p.play(e.Play)
	case event.TypeTask:
		p.task(e)
	case event.TypeResult:
		p.result(e)
	case event.TypeLoop:
		p.loop(e)
	case event.TypeRetry:
		p.retry(e)
	case event.TypeProgress:
		p.announce(e)
		p.line(plain, e.Text)
	case event.TypeIncluded:
		p.announce(e)
		p.line(cyan, "included: "+e.Text+" for "+strings.Join(e.Hosts, ", ")+itemAfter(" => ", e.Item))
	case event.TypeHalt:
		// Ansible says it once for the limit, and once more for the hosts that the limit failed.
		p.banner("NO MORE HOSTS LEFT")
		p.banner("NO MORE HOSTS LEFT")
	case event.TypeRecap:
		p.recap(e)
		p.times(e.Time)
	default:
		p.debuggerEvent(e)
	}
}

// omits reports whether an event is of what a resumed or rewound run did before. A play's banner waits for a line to stand over.
func (p *Plain) omits(e event.Event) bool {
	switch {
	case e.Type == event.TypeRun:
		what := strings.Join(p.run.Playbooks, ", ")
		if p.run.Check {
			what += ", in check mode"
		}
		p.toStderr(plain, fmt.Sprintf("Resuming run %d of %s. What it has finished is not run, or shown, again.", p.run.Number, what))
	case e.Type == event.TypePlay:
		p.unannounced = e.Play
		return true
	case !e.Earlier && p.unannounced != nil && slices.Contains(underABanner, e.Type):
		p.play(p.unannounced)
		p.unannounced = nil
	}
	return e.Earlier
}

var underABanner = []event.Type{event.TypeTask, event.TypeResult, event.TypeLoop, event.TypeRetry, event.TypeProgress, event.TypeIncluded, event.TypeStop}

func (p *Plain) play(play *event.Play) {
	p.free, p.shown = play.Strategy == "free" || play.Strategy == "host_pinned", 0
	if play.Name == "" {
		p.banner("PLAY")
	} else {
		p.banner("PLAY [" + play.Name + "]")
	}
	if len(play.Hosts) == 0 {
		p.line(cyan, "skipping: no hosts matched")
	}
}

func (p *Plain) title(e event.Event) string {
	if row := p.rows[e.Row]; row.Kind == event.RowHandler || row.Kind == event.RowInclude && p.inFlush(row) {
		return "RUNNING HANDLER [" + strings.TrimSpace(e.Task) + "]"
	}
	return "TASK [" + strings.TrimSpace(e.Task) + "]"
}

func (p *Plain) inFlush(row event.Row) bool {
	for row.Parent != 0 && row.Kind != event.RowFlush {
		row = p.rows[row.Parent]
	}
	return row.Kind == event.RowFlush
}

// task prints a header, unless it must wait for a line to stand over. A meta task has one for each host that it asks.
func (p *Plain) task(e event.Event) {
	if p.free {
		return
	}
	p.shown = 0
	if p.showsAll() && p.rows[e.Row].Module != "meta" {
		p.announce(e)
	}
}

func (p *Plain) announce(e event.Event) {
	if p.shown == e.Row {
		return
	}
	p.shown = e.Row
	p.banner(p.title(e))
	if p.run.Verbosity >= 2 {
		p.line(grey, "task path: "+p.rows[e.Row].Pos.String())
	}
	p.stamp(e)
}

func (p *Plain) width() int { return max(79, p.style.Width-1) }

func (p *Plain) filled(text string) string {
	return text + " " + strings.Repeat("*", max(3, p.width()-textwidth.Of(text)))
}

func (p *Plain) banner(text string) { p.line(plain, "\n"+p.filled(text)) }

type colour string

const (
	plain  colour = ""
	red    colour = "0;31"
	alarm  colour = "1;31"
	green  colour = "0;32"
	yellow colour = "0;33"
	cyan   colour = "0;36"
	purple colour = "1;35"
	grey   colour = "1;30"
)

func (p *Plain) paint(c colour, text string) string {
	if c == plain || !p.style.Colour {
		return text
	}
	on := "\x1b[" + string(c) + "m"
	return on + strings.ReplaceAll(text, "\n", "\x1b[0m\n"+on) + "\x1b[0m"
}

func (p *Plain) line(c colour, text string) { p.write(p.paint(c, Harmless(text))) }

// write takes text that is harmless already.
func (p *Plain) write(text string) {
	if p.extra.Buffered() > 0 {
		_ = p.extra.Flush()
	}
	_, _ = p.out.WriteString(p.entry("INFO", text))
}

// toStderr writes to standard error, in its place among the other lines.
func (p *Plain) toStderr(c colour, text string) {
	level := "WARNING"
	if c == red {
		level = "ERROR"
	}
	_ = p.out.Flush()
	_, _ = p.extra.WriteString(p.entry(level, p.paint(c, Harmless(text))))
}

func (p *Plain) entry(level, text string) string {
	switch {
	case !p.style.Log:
		return text + "\n"
	case text == "":
		return ""
	}
	return fmt.Sprintf("%s p=%d u=%s n=ansible %s| %s\n", p.now.Format("2006-01-02 15:04:05,000"), os.Getpid(), account.Name(), level, strings.TrimPrefix(text, "\n"))
}

// isTerminalControl reports whether a character could move a terminal's cursor, or reorder the text around it.
func isTerminalControl(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= 0x202a && unicode.Is(unicode.Bidi_Control, r)
}

// Harmless spells out the characters that could steer a terminal.
func Harmless(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, isTerminalControl) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if isTerminalControl(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
