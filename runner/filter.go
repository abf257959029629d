package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"playhead/runner/internal/debug"
	"playhead/templating"
)

// Cell is what a filter can ask about one host at one task, or at one item of its loop.
type Cell struct {
	Host, Delegate           string
	Task, Module, Role, Play string
	Tags, Groups             []string
	Item                     string // its label; empty outside a loop
	Status                   string
	Duration                 time.Duration
	Result                   json.RawMessage
}

// CompileFilter checks an expr in the language of breakpoint conditions. A cell for which it cannot be
// evaluated, as when its result lacks a field, does not match.
func CompileFilter(source string) (func(*Cell) bool, error) {
	condition, err := debug.Compile(source)
	if problem, ok := errors.AsType[*templating.Error](err); ok {
		return nil, fmt.Errorf("%s\nhint: %s", problem.Msg, problem.Hint)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"vars", "facts", "args"} {
		if condition.Reads(name) {
			return nil, fmt.Errorf("a filter cannot read '%s', which finished cells do not keep\nhint: a breakpoint can: break if %s", name, source)
		}
	}
	readsResult := condition.Reads("result")
	return func(c *Cell) bool {
		subject := debug.Subject{
			Host: c.Host, Delegate: c.Delegate, Delegated: c.Delegate != "", Task: c.Task, Module: c.Module, Role: c.Role,
			Play: c.Play, Tags: c.Tags, Groups: c.Groups, Status: c.Status, Duration: c.Duration.Seconds(),
		}
		if c.Item != "" {
			subject.Item = c.Item
		}
		if readsResult && json.Unmarshal(c.Result, &subject.Result) != nil {
			return false
		}
		holds, _ := condition.Holds(&subject)
		return holds
	}, nil
}
