package event

import (
	"encoding/json"
	"reflect"
	"time"
)

// Common is the fields that an event about one cell has. Most events have no others, and in this form they take a third of the room,
// and of the time to encode. Its JSON is that of a result, which has its delegate even if that is empty.
type Common struct {
	Type     Type            `json:"type"`
	Time     time.Time       `json:"time"`
	Seq      int             `json:"seq,omitempty"`
	Step     StepKey         `json:"step,omitempty"`
	Row      int             `json:"row,omitempty"`
	Task     string          `json:"task,omitempty"`
	Host     string          `json:"host,omitempty"`
	Item     *Item           `json:"item,omitempty"`
	Route    *Route          `json:"route,omitempty"`
	Status   Status          `json:"status,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Detail   *Detail         `json:"detail,omitempty"`
	Duration time.Duration   `json:"duration_ns,omitempty"`
	Inputs   *Inputs         `json:"inputs,omitempty"`
	Delegate string          `json:"delegate"`
}

// Common gives an event's common fields, and reports whether any other is set.
func (e *Event) Common() (common Common, hasMore bool) {
	common = Common{
		Type: e.Type, Time: e.Time, Seq: e.Seq, Row: e.Row, Step: e.Step, Task: e.Task, Host: e.Host, Delegate: e.Delegate, Item: e.Item,
		Route: e.Route, Status: e.Status, Result: e.Result, Detail: e.Detail, Duration: e.Duration, Inputs: e.Inputs,
	}
	rest := *e
	(&Common{}).CopyTo(&rest)
	return common, !reflect.ValueOf(&rest).Elem().IsZero()
}

// CopyTo sets the common fields of an event.
func (c *Common) CopyTo(e *Event) {
	e.Type = c.Type
	e.Time = c.Time
	e.Seq = c.Seq
	e.Row = c.Row
	e.Step = c.Step
	e.Task = c.Task
	e.Host = c.Host
	e.Delegate = c.Delegate
	e.Item = c.Item
	e.Route = c.Route
	e.Status = c.Status
	e.Result = c.Result
	e.Detail = c.Detail
	e.Duration = c.Duration
	e.Inputs = c.Inputs
}
