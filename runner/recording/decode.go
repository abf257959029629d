package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"playhead/runner/event"
)

// decoder reads events. Nearly every line of a large recording is a start or a result, and most of its bytes
// are a route that the host has had before, so those lines have a quick way; any other goes to encoding/json.
// On a real recording, that way takes under half the time of github.com/go-json-experiment/json.
type decoder struct {
	names  map[string]string
	routes map[string][]knownRoute // by host, the latest first
	rows   map[int]int             // each row's parent

	// The latest of each, since the next is often the same.
	task, host string
	step       string
	result     json.RawMessage
	inputs     lastValue[*event.Inputs]
	hosts      lastValue[[]string]
}

// lastValue is what a field had last, and the text that it was read from.
type lastValue[T any] struct {
	text  []byte
	value T
}

func (last *lastValue[T]) decode(text []byte) (value T, err error) {
	if bytes.Equal(text, last.text) {
		return last.value, nil
	}
	if err = json.Unmarshal(text, &value); err == nil {
		last.text, last.value = bytes.Clone(text), value
	}
	return value, err
}

type knownRoute struct {
	text  []byte
	route *event.Route
}

func newDecoder() *decoder {
	return &decoder{names: map[string]string{}, routes: map[string][]knownRoute{}, rows: map[int]int{}}
}

func (d *decoder) decode(line []byte, e *event.Event) error {
	*e = event.Event{}
	if !d.quick(line, e) {
		*e = event.Event{}
		if err := json.Unmarshal(line, e); err != nil {
			return err
		}
	}
	if e.Type == event.TypeFix && e.Text == "approve" { // release 990cc6e gave it no kind
		e.Kind = event.FixApproval
	}
	d.task = e.Task
	d.host = e.Host
	d.step = string(e.Step)
	return d.check(e)
}

// check makes sure of what readers take for granted in a live run's events.
func (d *decoder) check(e *event.Event) error {
	if e.Type == "" {
		return errors.New("an event has no type")
	}
	if e.Type == event.TypeRun && e.Run == nil || e.Type == event.TypePlay && e.Play == nil || e.Type == event.TypeEnd && e.Exit == nil ||
		e.Type == event.TypeError && e.Problem == nil || e.Type == event.TypeStop && e.Stop == nil || e.Type == event.TypeAttempt && e.Attempt == nil {
		return fmt.Errorf("an event of type %s lacks its content", e.Type)
	}
	for _, row := range e.Rows {
		_, hasParent := d.rows[row.Parent]
		if parent, known := d.rows[row.ID]; row.ID < 1 || known && parent != row.Parent || row.Parent != 0 && !hasParent {
			return fmt.Errorf("row %d has no place in the outline", row.ID)
		}
		d.rows[row.ID] = row.Parent
	}
	return nil
}

// quick reads an object as playhead writes it, and gives up at anything else.
func (d *decoder) quick(rest []byte, e *event.Event) bool {
	for lead := byte('{'); len(rest) > 2 && rest[0] == lead && rest[1] == '"'; lead = ',' {
		end := 2 + bytes.IndexByte(rest[2:], '"')
		if end < 2 || end+2 >= len(rest) || rest[end+1] != ':' {
			return false
		}
		size := d.field(rest[2:end], rest[end+2:], e)
		if size == 0 {
			return false
		}
		rest = rest[end+2+size:]
	}
	return string(rest) == "}" && e.Type != ""
}

// field reads the value at the start of text, and gives its length, or 0.
func (d *decoder) field(key, text []byte, e *event.Event) int {
	switch string(key) {
	case "type":
		return d.name(text, (*string)(&e.Type), string(event.TypeStart), string(event.TypeResult))
	case "status":
		return d.name(text, (*string)(&e.Status), string(event.OK), string(event.Changed), string(event.Skipped))
	case "step":
		return d.name(text, (*string)(&e.Step), d.step)
	case "task":
		return d.name(text, &e.Task, d.task)
	case "host":
		return d.name(text, &e.Host, d.host)
	case "delegate":
		return d.name(text, &e.Delegate)
	case "route":
		return d.route(text, e)
	}
	value := text[:valueLength(text)]
	var err error
	switch string(key) {
	case "time":
		err = e.Time.UnmarshalJSON(value)
	case "seq":
		e.Seq, err = strconv.Atoi(string(value))
	case "row":
		e.Row, err = strconv.Atoi(string(value))
	case "duration_ns":
		var n int64
		n, err = strconv.ParseInt(string(value), 10, 64)
		e.Duration = time.Duration(n)
	case "result":
		if !bytes.Equal(value, d.result) {
			if !json.Valid(value) {
				return 0
			}
			d.result = bytes.Clone(value)
		}
		e.Result = d.result
	case "hosts":
		e.Hosts, err = d.hosts.decode(value)
		e.Hosts = slices.Clip(e.Hosts) // since events share it
	case "inputs":
		e.Inputs, err = d.inputs.decode(value)
	case "item":
		err = json.Unmarshal(value, &e.Item)
	case "detail":
		err = json.Unmarshal(value, &e.Detail)
	default:
		return 0
	}
	if err != nil || len(value) == 0 {
		return 0
	}
	return len(value)
}

// name reads a string that many events share. Trying the likely ones first is quicker than the map.
func (d *decoder) name(text []byte, into *string, likely ...string) int {
	end := 1 + bytes.IndexByte(text[1:], '"')
	if text[0] != '"' || end < 1 || bytes.IndexByte(text[:end], '\\') >= 0 {
		return 0
	}
	for _, name := range likely {
		if name == string(text[1:end]) {
			*into = name
			return end + 1
		}
	}
	name, known := d.names[string(text[1:end])]
	if !known {
		name = string(text[1:end])
		if !utf8.ValidString(name) {
			return 0
		}
		d.names[name] = name
	}
	*into = name
	return end + 1
}

func (d *decoder) route(text []byte, e *event.Event) int {
	const kept = 8
	latest := d.routes[e.Host]
	for _, known := range latest {
		if bytes.HasPrefix(text, known.text) {
			e.Route = known.route
			return len(known.text)
		}
	}
	value := text[:valueLength(text)]
	if json.Unmarshal(value, &e.Route) != nil {
		return 0
	}
	d.routes[e.Host] = slices.Insert(latest[:min(len(latest), kept-1)], 0, knownRoute{bytes.Clone(value), e.Route})
	return len(value)
}

// valueLength finds the end of the JSON value at the start of text, without checking it.
func valueLength(text []byte) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}'):
			return i
		case c == '}' || c == ']':
			depth--
		}
	}
	return 0
}
