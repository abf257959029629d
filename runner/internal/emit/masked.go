package emit

import (
	"encoding/json"
	"reflect"
	"time"

	"playhead/runner/event"
)

// Masked is an event without its secrets, in the form that the log keeps. Most events are about one cell, and have only the fields
// that are named here, which take a third of an Event's room.
type Masked struct {
	Type                 event.Type
	Time                 time.Time
	Seq, Row             int
	Step                 event.StepKey
	Task, Host, Delegate string
	Item                 *event.Item
	Route                *event.Route
	Status               event.Status
	Result               json.RawMessage
	Detail               *event.Detail
	Duration             time.Duration
	Inputs               *event.Inputs

	Rest *event.Event // has the other fields, if any is set
}

// Mask does the first half of Send.
func (s *Secrets) Mask(e event.Event) *Masked {
	e = s.protect(e)
	m := &Masked{
		Type: e.Type, Time: e.Time, Seq: e.Seq, Row: e.Row, Step: e.Step, Task: e.Task, Host: e.Host, Delegate: e.Delegate, Item: e.Item,
		Route: e.Route, Status: e.Status, Result: e.Result, Detail: e.Detail, Duration: e.Duration, Inputs: e.Inputs,
	}
	(&Masked{}).copyTo(&e)
	if !reflect.ValueOf(&e).Elem().IsZero() {
		m.Rest = new(e)
	}
	return m
}

// Event gives the whole event.
func (m *Masked) Event() event.Event {
	var e event.Event
	if m.Rest != nil {
		e = *m.Rest
	}
	m.copyTo(&e)
	return e
}

// Stored is the event as it may be written down.
func (m *Masked) Stored() *event.Event {
	stored := m.Event()
	stored.Unmasked = nil
	return &stored
}

func (m *Masked) copyTo(e *event.Event) {
	e.Type = m.Type
	e.Time = m.Time
	e.Seq = m.Seq
	e.Row = m.Row
	e.Step = m.Step
	e.Task = m.Task
	e.Host = m.Host
	e.Delegate = m.Delegate
	e.Item = m.Item
	e.Route = m.Route
	e.Status = m.Status
	e.Result = m.Result
	e.Detail = m.Detail
	e.Duration = m.Duration
	e.Inputs = m.Inputs
}
