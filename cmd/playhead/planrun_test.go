package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"playhead/runner/cases"
	"playhead/runner/event"
)

// What a plan calls sure happens, and what happens is in the plan as sure or possible.
func TestEachRecordedCasesPlanHoldsAgainstItsRun(t *testing.T) {
	for _, c := range cases.All(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			lab := c.Start(t)
			planned := lab.Playhead(append([]string{"plan", "--ui", "json"}, c.Args()...)...)
			if planned.Exit > 5 {
				t.Fatalf("the plan ended with %d\n%s", planned.Exit, planned.Stderr)
			}
			plan, ran := readPlan(eventsOf(planned.Stdout)), eventsOf(lab.Run("--ui", "json").Stdout)
			refused := slices.ContainsFunc(ran, func(e event.Event) bool { return e.Type == event.TypeError })
			began := slices.ContainsFunc(ran, func(e event.Event) bool { return e.Type == event.TypePlay })
			switch {
			case refused && !began && planned.Exit == 0:
				t.Error("the run is refused before it starts, and the plan is not")
			case !refused && planned.Exit != 0 && len(ran) > 0:
				t.Errorf("the plan fails, and the run is not refused:\n%s", planned.Stdout)
			case !refused:
				plan.holdAgainst(t, ran)
			}
		})
	}
}

func eventsOf(output string) (events []event.Event) {
	for line := range strings.Lines(output) {
		var e event.Event
		if json.Unmarshal([]byte(line), &e) == nil {
			events = append(events, e)
		}
	}
	return events
}

type planCell struct {
	step event.StepKey
	host string
}

// prediction is what a plan says of its cells.
type prediction struct {
	skips   map[planCell]bool
	sureOn  map[planCell][]string // the delegates of sure arrows
	steps   map[event.StepKey]bool
	partial bool // it owns up to a play or an include that it could not see
}

func readPlan(events []event.Event) prediction {
	p := prediction{skips: map[planCell]bool{}, sureOn: map[planCell][]string{}, steps: map[event.StepKey]bool{}}
	batch := 0
	for _, e := range events {
		if e.Type == event.TypePlay {
			batch = e.Play.Batch
		}
		for _, row := range e.Rows {
			p.steps[row.Key.In(batch)] = true
		}
		p.partial = p.partial || e.Kind == event.NoticeUnseen && (strings.Contains(e.Message, "left out") || strings.Contains(e.Message, "include"))
		if e.Type != event.TypeForecast {
			continue
		}
		for _, host := range e.Skips {
			p.skips[planCell{e.Step, host}] = true
		}
		for _, arrow := range e.Arrows {
			for _, host := range arrow.Hosts {
				possible := slices.ContainsFunc(e.Unsure, func(u event.Unsure) bool { return slices.Contains(u.Hosts, host) })
				if cell := (planCell{e.Step, host}); !possible && !arrow.Maybe && arrow.Delegate != "" {
					p.sureOn[cell] = append(p.sureOn[cell], arrow.Delegate)
				}
			}
		}
	}
	return p
}

// holdAgainst goes as far as the run's first trouble, since no plan foresees which hosts are lost.
func (p prediction) holdAgainst(t *testing.T, ran []event.Event) {
	wentTo := map[planCell][]string{}
	for _, e := range ran {
		if e.Type != event.TypeResult {
			continue
		}
		if e.Status.Failure() && e.Status != event.Ignored {
			return
		}
		cell := planCell{e.Step, e.Host}
		wentTo[cell] = append(wentTo[cell], e.Host, e.Delegate)
		switch {
		case e.Status == event.Skipped || e.Status == event.Ignored:
		case p.skips[cell]:
			t.Errorf("%s ran '%s', which the plan is sure that it skips", e.Host, e.Task)
		case !p.steps[e.Step] && !p.partial:
			t.Errorf("%s ran '%s', which is not in the plan", e.Host, e.Task)
		}
	}
	for cell, delegates := range p.sureOn {
		for _, delegate := range delegates {
			if !slices.Contains(wentTo[cell], delegate) {
				t.Errorf("the sure arrow from %s to %s at the step %s was not taken", cell.host, delegate, cell.step)
			}
		}
	}
}
