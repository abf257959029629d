package ledger

import (
	"cmp"
	"errors"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/action/control"
	"playhead/runner/lib/spill"
	"playhead/templating"
)

// This file is the journal's format. Entries are written with gob, which matches fields by name: a field here or in
// event.Event may be added, but not renamed or retyped without a migration. Version 2 only adds fields to version 1.

// serial counts a journal's entries, from 1.
type serial int

// entry has one of its fields set, and maybe Values.
type entry struct {
	Sitting  *attemptEntry
	Vaults   []string // a digest of each vault password that the journal is sealed with
	Extra    []string // more values of -e
	Answers  event.Key
	Play     *playEntry
	Outline  []Written
	Begun    *Begun
	Sent     *turnID
	Answered *turnID
	Turn     *turnEntry
	End      *endEntry
	Back     *backEntry
	Forgiven string
	Handled  string // the host whose failure a rescue or an always section has begun to deal with
	Set      *setEntry
	Mend     *fixEntry // this field, Sitting and Told keep the names that stored journals have
	Told     *event.Event
	Void     *voidEntry
	Owed     *owedEntry
	Jumped   []CellID // the cells that the operator has jumped over
	Accepted []string // the keys of the differences that the operator has chosen to go on with
	Closed   bool     // nothing that was sent is missing before this

	Values []byte
	values []any // each a *templating.Dict, which may be nil
}

// attemptEntry begins what one process wrote.
type attemptEntry struct {
	Boot string // tells a power cut from a kill
}

type playEntry struct {
	Key     event.Key
	Batches [][]string
}

type turnID struct {
	Step event.StepKey
	Host string
	Item string
}

type turnEntry struct {
	ID    turnID
	Final bool // its host left the run by it, so a resumed run does it again
	Broke bool
	Held  bool   // it waited at a stop, and did not count yet
	Given string // Turn.Given
	At    serial // the place in the run of the cell that it replaces, if any

	Verdict                     Verdict
	Module, Machine, FactsTo    string
	Hidden, Gathered, Templates bool
	Notify                      []string
	Join                        *joinEntry
	Stats                       *statsEntry
	Includes                    bool
	Told                        toldEntry
}

// toldEntry is a result event. There is one for each turn, so it has only the fields that such an event can have.
type toldEntry struct {
	Delegate string
	Item     *event.Item
	Status   event.Status
	Duration time.Duration
	Result   []byte
	Detail   *event.Detail
	Problem  *event.Problem
	Inputs   *event.Inputs
	Notified []string
	Handlers []event.Handler

	// Route is left out, with SameRoute set, if it is the host's last but for the three fields after it.
	Route             *event.Route
	SameRoute         bool
	Register, FactsTo string
	RunOnce           bool

	large *spill.Piece // in place of Result, once the journal has been read
}

// setAside moves a large result out of memory. It is needed only to send the event again.
func (told *toldEntry) setAside(store *spill.Store) {
	if len(told.Result) > 16<<10 {
		told.large = store.Put(told.Result)
		told.Result = nil
	}
}

// routes is each host's last route in the journal, since most of a host's tasks have the same.
type routes map[string]*event.Route

func (last routes) shorten(host string, told *toldEntry) {
	if told.Route == nil {
		return
	}
	told.Register, told.FactsTo, told.RunOnce = told.Route.Register, told.Route.FactsTo, told.Route.RunOnce
	if earlier := last[host]; earlier != nil && told.with(earlier) == *told.Route {
		told.Route, told.SameRoute = nil, true
		return
	}
	last[host] = told.Route
}

func (last routes) restore(host string, told *toldEntry) {
	if earlier := last[host]; told.SameRoute && earlier != nil {
		told.Route = earlier
		if whole := told.with(earlier); whole != *earlier {
			told.Route = new(whole)
		}
	}
	if told.Route != nil {
		last[host] = told.Route
	}
}

func (told *toldEntry) with(earlier *event.Route) event.Route {
	route := *earlier
	route.Register, route.FactsTo, route.RunOnce = told.Register, told.FactsTo, told.RunOnce
	return route
}

func (told *toldEntry) event(c *Cell) event.Event {
	result := told.Result
	if told.large != nil {
		result, _ = told.large.Read() // if the disk fails, only the status is shown
	}
	return event.Event{
		Type: event.TypeResult, Task: c.Title, Host: c.Host.Name, Delegate: told.Delegate, Item: told.Item, Route: told.Route, Status: told.Status,
		Duration: told.Duration, Result: result, Detail: told.Detail, Problem: told.Problem, Inputs: told.Inputs, Notified: told.Notified,
		Handlers: told.Handlers,
	}
}

type joinEntry struct {
	Host, Group string
	Groups      []string
}

type statsEntry struct{ PerHost, Aggregate bool }

// endEntry ends a loop. Its items may have been done by several processes.
type endEntry struct {
	Step    event.StepKey
	Host    string
	Items   []string
	Summary *event.Event
	At      serial // as in turnEntry
}

// backEntry voids, for the next process, the cells that a host has after some entry.
type backEntry struct {
	Host  string
	After serial
	Block bool // what it has in flight is void too
}

// voidEntry takes cells back at once.
type voidEntry struct {
	Cells []CellID
	// Forget says that a change which they made is not to count when they are done again.
	Forget bool
	// KeepAt, if set, is the step at which their hosts get back the variables that they gave.
	KeepAt event.StepKey
	// LatestChange is the ID of the newest change that the store of changes had then.
	LatestChange int
}

// owedEntry makes a host notify some names when it comes to a step.
type owedEntry struct {
	Cell  CellID
	Names []string
}

type setEntry struct {
	Host          string
	Hidden, Facts bool
}

type fixEntry struct {
	Step           event.StepKey
	Host, Delegate string
}

// The places of a turn's values.
const (
	resultValue = iota
	failedTaskValue
	factsValue
	varsValue
	joinValue
	statsValue
	argsValue
	paramsValue
	answersValue
	loopAnswersValue
	turnValues
)

func turnEntryOf(c *Cell, t *Turn) *entry {
	e, told := t.Effects, t.Event.Event()
	status := e.Verdict.Status(c.rescuable())
	kept := &turnEntry{
		ID: turnID{Step: c.Step, Host: c.Host.Name, Item: t.Item}, Final: status == event.Failed || status == event.Unreachable,
		Given: t.Given, At: c.replaces,
		Broke: t.Broke, Verdict: e.Verdict, Module: e.Module, Machine: e.Machine, FactsTo: e.FactsTo,
		Hidden: e.Hidden, Gathered: e.Gathered, Templates: e.Templates, Notify: e.Notify,
		Told: toldEntry{
			Delegate: told.Delegate, Item: told.Item, Route: cmp.Or(t.Route, told.Route), Status: told.Status, Duration: told.Duration,
			Result: told.Result, Detail: told.Detail, Problem: told.Problem, Inputs: told.Inputs, Notified: told.Notified,
			Handlers: told.Handlers,
		},
	}
	var values [turnValues]*templating.Dict
	values[resultValue], values[failedTaskValue], values[factsValue], values[varsValue] = e.Result, e.FailedTask, e.Facts, e.Vars
	values[answersValue], values[loopAnswersValue] = t.Answers, t.LoopAnswers
	if j := e.Join; j != nil {
		kept.Join, values[joinValue] = &joinEntry{j.Host, j.Group, j.Groups}, j.Vars
	}
	if s := e.Stats; s != nil {
		kept.Stats, values[statsValue] = &statsEntry{s.PerHost, s.Aggregate}, s.Data
	}
	if in := e.Include; in != nil {
		kept.Includes, values[argsValue], values[paramsValue] = true, in.Args, in.Params
	}
	whole := &entry{Turn: kept}
	if values != [turnValues]*templating.Dict{} {
		whole.values = make([]any, turnValues)
		for i, v := range values {
			whole.values[i] = v
		}
	}
	return whole
}

func (e *entry) turn(at serial) *Turn {
	kept := e.Turn
	effects := &Effects{
		Verdict: kept.Verdict, Module: kept.Module, Machine: kept.Machine, FactsTo: kept.FactsTo,
		Hidden: kept.Hidden, Gathered: kept.Gathered, Templates: kept.Templates, Notify: kept.Notify,
		Private: true,
		Result:  e.value(resultValue), FailedTask: e.value(failedTaskValue), Facts: e.value(factsValue), Vars: e.value(varsValue),
	}
	if j := kept.Join; j != nil {
		effects.Join = &control.Join{Host: j.Host, Group: j.Group, Groups: j.Groups, Vars: e.value(joinValue)}
	}
	if s := kept.Stats; s != nil {
		effects.Stats = &control.Stats{Data: e.value(statsValue), PerHost: s.PerHost, Aggregate: s.Aggregate}
	}
	if kept.Includes {
		effects.Include = &Include{Args: e.value(argsValue), Params: e.value(paramsValue), Item: kept.Told.Item}
	}
	return &Turn{
		Item: kept.ID.Item, Effects: effects, Broke: kept.Broke, Given: kept.Given, Answers: e.value(answersValue),
		LoopAnswers: e.value(loopAnswersValue), serial: at, recalled: &kept.Told,
	}
}

func (e *entry) value(i int) *templating.Dict {
	if i >= len(e.values) {
		return nil
	}
	dict, _ := e.values[i].(*templating.Dict)
	return dict
}

func (e *entry) encodeValues(buffer []byte, vault *templating.Vault) (err error) {
	if e.values == nil {
		return nil
	}
	for i := range e.values {
		if e.value(i) == nil {
			e.values[i] = nil
		}
	}
	e.Values, err = templating.Encode(buffer, e.values, vault)
	return err
}

func (e *entry) decodeValues(vault *templating.Vault) error {
	if e.Values == nil {
		return nil
	}
	v, err := templating.Decode(e.Values, vault)
	if err != nil {
		return err
	}
	list, ok := v.([]any)
	if !ok {
		return errors.New("an entry's values are not a list")
	}
	e.values, e.Values = list, nil
	return nil
}
