package console

import (
	"errors"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/steer"
)

// This file has the commands that reach a host.

func runCommand(c *call) (string, error) {
	return run(c, steer.Run{Arguments: c.argument})
}

func runModule(c *call) (string, error) {
	module, arguments := firstWord(c.argument)
	return run(c, steer.Run{Module: module, Arguments: arguments})
}

func run(c *call, r steer.Run) (string, error) {
	r.Target = c.target()
	if !c.all {
		r.Delegate = c.cell.Delegate
	}
	reply, err := c.do(r)
	if err != nil {
		c.showAs(strings.TrimSpace("run " + r.Module))
		return "", err
	}
	c.showAs(reply.Fix)
	return grouped(reply.Results, func(result steer.Result) string {
		status := result.Status
		if r.Module == "" && status == event.Changed { // a command says so whatever it has done
			status = event.OK
		}
		return strings.TrimRight(string(status)+"\n"+result.Diff+result.Output, "\n")
	}), nil
}

func preview(c *call) (string, error) {
	reply, err := c.do(steer.Preview{Target: c.target()})
	return grouped(reply.Results, func(result steer.Result) string {
		switch result.Status {
		case event.Skipped:
			return "the task would be skipped"
		case event.OK:
			return "nothing would change"
		case event.Changed:
			return strings.TrimRight("would change\n"+result.Diff, "\n")
		}
		return "would fail: " + result.Output
	}), err
}

// grouped words results, those that read the same together, and the rarest first.
func grouped(results []steer.Result, word func(steer.Result) string) string {
	groups := lists.GroupBy(results, word)
	slices.SortStableFunc(groups, func(a, b lists.Group[string, steer.Result]) int { return len(a.Items) - len(b.Items) })
	var lines []string
	for _, g := range groups {
		hosts := lists.Map(g.Items, func(r steer.Result) string { return withDelegate(r.Host, r.Machine) })
		lines = append(lines, event.Names(hosts)+": "+g.Key)
	}
	return strings.Join(lines, "\n")
}

func withDelegate(host, machine string) string {
	if machine == "" || machine == host {
		return host
	}
	return host + " → " + machine
}

func shell(c *call) (string, error) {
	if c.console.shell == nil {
		return "", errors.New("shell needs a terminal; without one, use !COMMAND")
	}
	return "", c.console.shell(c.ctx, c.cell)
}
