package state

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/event"
)

// State is what a cell shows. A greater one matters more, and stands for a folded group of cells.
type State uint8

// The states. None is a task that the host did not reach and will not.
const (
	None     State = iota
	Possible       // in a plan: only the run can tell
	Coming
	Covered // by another host's run_once
	Skipped
	OK
	Changed
	Ignored
	Rescued
	Queued // reached, but not sent yet
	Running
	Retrying
	Held
	Dropped // left the play because another host failed
	Unknown // in flight when the run or its recording ended
	Unreachable
	Failed
	States
)

var stateNames = [States]string{
	"not run", "possible", "waiting", "covered", "skipped", "ok", "changed", "ignored", "rescued", "waiting",
	"running", "retrying", "stopped", "dropped", "outcome unknown", "unreachable", "failed",
}

func (s State) String() string { return stateNames[s] }

// Of gives the state for a result's status.
func Of(status event.Status) State {
	return State(max(0, slices.Index(stateNames[:], string(status))))
}

// Busy reports whether work is in flight.
func (s State) Busy() bool { return s == Running || s == Retrying }

// Ahead reports whether the work has not been sent yet.
func (s State) Ahead() bool { return s == Possible || s == Coming || s == Queued || s == Held }

// Settled reports whether the cell has its outcome.
func (s State) Settled() bool { return s != None && !s.Busy() && !s.Ahead() }

// Fatal reports whether the host left the play here.
func (s State) Fatal() bool { return s >= Dropped }

// WentWrong reports whether the task went wrong, whatever was then done about it.
func (s State) WentWrong() bool { return s.Fatal() || s == Ignored || s == Rescued }

// Cell is one host at one task.
type Cell struct {
	State State
	Began time.Duration // on the run's clock
	Took  time.Duration
	Turns []Turn // one, or one for each item so far
	*Extra
}

// Extra is what most cells lack.
type Extra struct {
	Hold     *event.Hold
	Output   []Chunk
	Note     string // about the work under way, or why the host was dropped
	StandIn  *Host  // who ran a run_once task
	Fixes    []string
	Approved bool            // under review, and not sent yet
	Loop     json.RawMessage // the result of the loop as a whole
	Notified []string

	summary string
}

// Chunk is a piece of live output.
type Chunk struct {
	Text   string
	Stderr bool
}

// outputTail is how many bytes of a cell's live output are kept.
const outputTail = 64 << 10

// Turn is one sending of a task: the whole of it, or one item.
type Turn struct {
	State    State
	Item     *event.Item
	Delegate *Host
	Route    *event.Route
	Result   json.RawMessage // it may be abridged; see Whole
	Detail   *event.Detail
	Problem  *event.Problem
	Inputs   *event.Inputs // nil unless they were recorded; see Recorded
	Took     time.Duration

	original *Original
}

// Recorded is the turn's Inputs, or empty ones.
func (t Turn) Recorded() *event.Inputs { return cmp.Or(t.Inputs, &noInputs) }

var (
	noExtra  Extra
	noInputs event.Inputs
)

// Shown is the cell's state, counting a result that waits at a stop.
func (c *Cell) Shown() State {
	switch {
	case c.Hold == nil:
		return c.State
	case c.Hold.After && c.Hold.Status == event.Rescued: // nothing has rescued it yet
		return Failed
	case c.Hold.After:
		return Of(c.Hold.Status)
	}
	return Held
}

// isPreparing reports whether the host is at work on the task's lookups and templates, and has sent nothing yet.
func (c *Cell) isPreparing() bool { return c.State.Busy() && c.Turns == nil && c.Hold == nil }

func (c *Cell) extra() *Extra {
	if c.Extra == &noExtra {
		c.Extra = &Extra{}
	}
	return c.Extra
}

// turn finds the turn for an item, or begins it. A retry takes the place of what it repeats.
func (c *Cell) turn(item *event.Item) *Turn {
	if item == nil {
		c.Turns = c.Turns[:min(1, len(c.Turns))]
	}
	for i := len(c.Turns) - 1; i >= 0; i-- {
		t := &c.Turns[i]
		if item == nil || t.Item == nil || t.Item.Index == item.Index {
			t.Item = item
			return t
		}
		if t.Item.Index < item.Index {
			break
		}
	}
	c.Turns = append(c.Turns, Turn{Item: item})
	return &c.Turns[len(c.Turns)-1]
}

func (c *Cell) print(chunk Chunk) {
	x := c.extra()
	if last := len(x.Output) - 1; last >= 0 && x.Output[last].Stderr == chunk.Stderr {
		x.Output[last].Text += chunk.Text
	} else {
		x.Output = append(x.Output, chunk)
	}
	room := outputTail
	for i := len(x.Output) - 1; i >= 0; i-- {
		if text := x.Output[i].Text; len(text) > room {
			text = text[len(text)-room:]
			x.Output[i].Text = "…\n" + text[strings.IndexByte(text, '\n')+1:]
			x.Output = x.Output[i:]
			return
		}
		room -= len(x.Output[i].Text)
	}
}

// Outcomes is Turns, with what waits at a stop in its place.
func (c *Cell) Outcomes(p *Play) []Turn {
	if c.Hold == nil {
		return c.Turns
	}
	h, all := c.Hold, Cell{Turns: slices.Clone(c.Turns)}
	t := all.turn(h.Item)
	*t = Turn{State: c.Shown(), Item: h.Item, Route: h.Route, Result: h.Result, Detail: h.Detail, Problem: h.Problem, Took: t.Took}
	inputs := *cmp.Or(h.Inputs, &event.Inputs{})
	inputs.Args = h.Args
	t.Inputs = &inputs
	if h.Route != nil && h.Route.Machine() != h.Host {
		t.Delegate = p.Host(h.Route.Machine())
	}
	return all.Turns
}

// Activity is the latest word from a task that is under way: a note, what it printed last, or its item.
func (c *Cell) Activity() string {
	switch last := len(c.Turns) - 1; {
	case c.Note != "":
		return c.Note
	case len(c.Output) > 0:
		text := strings.TrimRight(c.Output[len(c.Output)-1].Text, "\r\n")
		return text[strings.LastIndexAny(text, "\r\n")+1:]
	case last >= 0 && c.Turns[last].Item != nil:
		return c.Turns[last].Item.Label
	}
	return ""
}

// Cause says why a cell went wrong, and gives the turn that did.
func (c *Cell) Cause(p *Play) (string, Turn) {
	turns := c.Outcomes(p)
	for _, t := range turns {
		if t.State.WentWrong() {
			t = t.Whole()
			return t.Cause(), t
		}
	}
	if c.Shown() == Dropped {
		return c.Note, Turn{}
	}
	return Turn{State: c.Shown(), Result: c.Loop}.Cause(), Turn{}
}

// Cause says in a few lines why a turn went wrong.
func (t Turn) Cause() string {
	switch {
	case t.State == Unknown:
		return "the task was in flight, and its outcome is unknown"
	case t.Problem != nil:
		return t.Problem.Message
	case t.Detail != nil && t.Detail.Hidden:
		return "the result is hidden by no_log"
	}
	var fields struct {
		Msg, Stderr json.RawMessage
		FailedWhen  bool `json:"failed_when_result"`
	}
	_ = json.Unmarshal(t.Result, &fields)
	var parts []string
	for _, field := range []json.RawMessage{fields.Msg, fields.Stderr} {
		if text := strings.TrimSpace(textOrLines(field)); text != "" {
			parts = append(parts, text)
		}
	}
	said := strings.Join(parts, "\n")
	if fields.FailedWhen { // the module itself may have said that all is well
		return strings.TrimSuffix("failed_when is true: "+said, ": ")
	}
	return cmp.Or(said, t.State.String())
}

// Members gives the parts of a JSON object by their names, which it sorts, or those of an array by their indexes.
func Members(value json.RawMessage) (names []string, parts map[string]json.RawMessage) {
	if json.Unmarshal(value, &parts) == nil {
		return slices.Sorted(maps.Keys(parts)), parts
	}
	var items []json.RawMessage
	_ = json.Unmarshal(value, &items) // anything else has no parts
	parts = map[string]json.RawMessage{}
	for i, item := range items {
		names = append(names, strconv.Itoa(i))
		parts[names[i]] = item
	}
	return names, parts
}

// Text gives a JSON string's text, or any other value as it is written.
func Text(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(bytes.TrimSpace(value))
	}
	return text
}
