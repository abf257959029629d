package main

import (
	"context"
	"io"

	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/steer"
	"playhead/tui"
)

// showGrid shows a run, or with no handle a recording, until the operator leaves.
func showGrid(events <-chan event.Event, handle steer.Handle, _ steer.Role, stdout io.Writer) (exit int, err error) {
	if handle == nil {
		return tui.Show(events, nil, stdout)
	}
	c := control{handle, make(chan string, 256)}
	defer close(c.lines)
	go func() {
		commands := console.New(handle, nil)
		for line := range c.lines {
			commands.Execute(context.Background(), line)
		}
	}()
	return tui.Show(events, c, stdout)
}

// control is a handle as the grid uses one.
type control struct {
	handle steer.Handle
	lines  chan string
}

func (c control) Command(line string)      { c.lines <- line }
func (c control) Stop(mode steer.StopMode) { stop(c.handle, mode) }

func (c control) Answer(text string) {
	_, _ = c.handle.Do(context.Background(), steer.Request{Verb: steer.Answer, Text: text})
}

func (c control) Variables(host string, path []string) ([]event.Variable, error) {
	reply, err := c.handle.Do(context.Background(), steer.Request{Verb: steer.Variables, Hosts: []string{host}, Path: path})
	return reply.Variables, err
}

func (c control) Route(row int, host string) (*event.Route, error) {
	reply, err := c.handle.Do(context.Background(), steer.Request{Verb: steer.Route, Hosts: []string{host}, Row: row, Number: 1})
	if err != nil {
		return nil, err
	}
	return &reply.Routes[0], nil
}
