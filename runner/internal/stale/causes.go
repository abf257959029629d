package stale

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// This file says why a turn's digest differs.

const taskEdited = "the task was edited"

func (c *Checker) causes(s *turn.HostTask, now *turn.Prepared, err error, earlier *ledger.Turn, cell *ledger.Cell) []string {
	route, inputs := earlier.Earlier()
	var causes []string
	if c.wasEdited(cell) {
		causes = append(causes, taskEdited)
	}
	today := s.Inputs(&turn.Outcome{Turn: now, Result: templating.NewDict()})
	if inputs != nil && today != nil {
		today = c.Stream.Mask(event.Event{Type: event.TypeResult, Inputs: today}).Inputs
		causes = append(causes, inputCauses(inputs, today)...)
	}
	if route != nil && now.Ready == nil {
		causes = append(causes, routeCauses(route, c.Stream.HideRoute(now.Route.Record()))...)
	}
	switch {
	case errors.Is(err, templating.ErrEffect):
		causes = append(causes, "it would ask a lookup or a plugin something new")
	case err != nil:
		causes = append(causes, wouldFail(err, now.Hidden))
	case now.Skipped():
		causes = append(causes, "it would now be skipped")
	case earlier.Effects.Verdict.Skipped:
		causes = append(causes, "it was skipped, and would now run")
	case causes == nil && inputs != nil && today != nil && string(inputs.Args) != string(today.Args):
		causes = append(causes, "its arguments were "+brief(string(inputs.Args))+", and are "+brief(string(today.Args)))
	case causes == nil:
		causes = append(causes, "a value or a file that it reads has changed")
	}
	return causes
}

func inputCauses(then, now *event.Inputs) (causes []string) {
	for _, read := range now.Reads {
		i := slices.IndexFunc(then.Reads, func(v event.Variable) bool { return v.Name == read.Name })
		if i < 0 || then.Reads[i].Value == read.Value {
			continue
		}
		where := cmp.Or(read.Pos.String(), read.Origin)
		causes = append(causes, read.Name+"   was "+briefValue(then.Reads[i].Value)+", is "+briefValue(read.Value)+"   "+where)
	}
	for _, file := range now.Files {
		i := slices.IndexFunc(then.Files, func(f event.File) bool { return f.Path == file.Path })
		if i >= 0 && then.Files[i].Digest != file.Digest {
			causes = append(causes, file.Path+" was edited")
		}
	}
	return causes
}

func routeCauses(then, now *event.Route) (causes []string) {
	if then.Machine() != now.Machine() {
		return []string{"it ran on " + then.Machine() + ", and would now run on " + now.Machine()}
	}
	compare := func(what string, a, b event.Setting) {
		if a.Value != b.Value {
			causes = append(causes, what+"   was "+cmp.Or(a.Value, "not set")+", is "+cmp.Or(b.Value, "not set")+"   "+b.Pos.String())
		}
	}
	compare("the address of "+now.Machine(), then.Address, now.Address)
	compare("the port of "+now.Machine(), then.Port, now.Port)
	compare("become_user", then.BecomeUser, now.BecomeUser)
	return causes
}

// newTurn is the cause for a turn that a finished cell has no record of.
func newTurn(now *turn.Prepared, err error) string {
	switch {
	case err != nil:
		return wouldFail(err, now.Hidden)
	case now.Item != nil:
		return "it has a new item, " + brief(now.Item.Label)
	}
	return "it no longer loops"
}

func wouldFail(err error, hidden bool) string {
	if hidden {
		return "it would now fail"
	}
	return "it would now fail: " + err.Error()
}

func brief(text string) string {
	return emit.Cut(text, 100)
}

// briefValue leaves the quotes off a single word.
func briefValue(shown string) string {
	if text, err := strconv.Unquote(shown); err == nil && word.FindString(text) == text && text != "" {
		return brief(text)
	}
	return brief(shown)
}
