package recording

import (
	"encoding/json"
	"errors"
	"io"
	"time"

	"playhead/runner/event"
	"playhead/runner/report"
)

const (
	cellsType = "cells"
	// fewCells is how many like events in a row are still written a line each.
	fewCells = 16
)

// cells is a line that stands for many starts and results of one task, of which nothing else is public.
// Its lists go together, an entry for each event. With only places, it stands for a task event.
type cells struct {
	Type      string         `json:"type"`
	Time      time.Time      `json:"time"`
	Row       int            `json:"row"`
	Task      string         `json:"task"`
	Places    []int          `json:"places"`             // of the hosts, among those of the latest play event
	Statuses  []event.Status `json:"statuses,omitempty"` // empty for a start
	After     []int64        `json:"after_ms,omitempty"` // from Time
	Durations []int64        `json:"durations_ms,omitempty"`
}

// compactor writes public events.
type compactor struct {
	places map[string]int // of the latest play's hosts
}

func (w *compactor) isBare(e *event.Event) bool {
	_, known := w.places[e.Host]
	return known && (e.Type == event.TypeStart || e.Type == event.TypeResult) && !e.Earlier && e.Notified == nil &&
		e.Delegate == "" && e.Item == nil && e.Route == nil && e.Result == nil && e.Detail == nil && e.Problem == nil
}

func (w *compactor) write(out io.Writer, events []event.Event) error {
	for len(events) > 0 {
		first, like := &events[0], 0
		if first.Play != nil {
			w.places = map[string]int{}
			for i, host := range first.Play.Hosts {
				w.places[host] = i
			}
		}
		for like < len(events) && w.isBare(&events[like]) && events[like].Row == first.Row && events[like].Task == first.Task {
			like++
		}
		stretch := events[:max(like, 1)]
		events = events[len(stretch):]
		if err := w.writeStretch(out, stretch); err != nil {
			return err
		}
	}
	return nil
}

func (w *compactor) writeStretch(out io.Writer, like []event.Event) error {
	c := cells{Type: cellsType, Time: like[0].Time, Row: like[0].Row, Task: like[0].Task}
	if e := &like[0]; e.Type == event.TypeTask && len(e.Hosts) > fewCells && !e.Earlier {
		for _, host := range e.Hosts {
			if place, known := w.places[host]; known {
				c.Places = append(c.Places, place)
			}
		}
		return report.WriteLine(out, c)
	}
	if len(like) <= fewCells {
		for i := range like {
			if err := report.WriteJSON(out, &like[i]); err != nil {
				return err
			}
		}
		return nil
	}
	for i := range like {
		e := &like[i]
		c.Places, c.Statuses = append(c.Places, w.places[e.Host]), append(c.Statuses, e.Status)
		c.After, c.Durations = append(c.After, e.Time.Sub(c.Time).Milliseconds()), append(c.Durations, e.Duration.Milliseconds())
	}
	return report.WriteLine(out, c)
}

func readCells(line []byte, hosts []string) ([]event.Event, error) {
	var c cells
	if err := json.Unmarshal(line, &c); err != nil {
		return nil, err
	}
	var names []string
	for _, place := range c.Places {
		if place < 0 || place >= len(hosts) {
			return nil, errors.New("a line of cells names a host that the play does not have")
		}
		names = append(names, hosts[place])
	}
	if c.Statuses == nil {
		return []event.Event{{Type: event.TypeTask, Time: c.Time, Row: c.Row, Task: c.Task, Hosts: names}}, nil
	}
	if n := len(c.Places); len(c.Statuses) != n || len(c.After) != n || len(c.Durations) != n {
		return nil, errors.New("the lists of a line of cells differ in length")
	}
	events := make([]event.Event, len(c.Places))
	for i, host := range names {
		events[i] = event.Event{
			Type: event.TypeResult, Time: c.Time.Add(time.Duration(c.After[i]) * time.Millisecond), Row: c.Row, Task: c.Task, Host: host,
			Status: c.Statuses[i], Duration: time.Duration(c.Durations[i]) * time.Millisecond,
		}
		if c.Statuses[i] == "" {
			events[i].Type = event.TypeStart
		}
	}
	return events, nil
}
