package console

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/steer"
)

// This file has the commands that move the run, and those for breakpoints.

// send is for a command that says nothing unless it is refused.
func (c *call) send(r steer.Request) (string, error) { return c.sendAndSay(r, "") }

func (c *call) sendAndSay(r steer.Request, answer string) (string, error) {
	if _, err := c.do(r); err != nil {
		return "", err
	}
	return answer, nil
}

func goOn(c *call) (string, error)   { return c.send(steer.Continue{}) }
func pause(c *call) (string, error)  { return c.send(steer.Pause{}) }
func next(c *call) (string, error)   { return c.send(steer.Next{}) }
func step(c *call) (string, error)   { return c.send(steer.Step{Target: c.target()}) }
func finish(c *call) (string, error) { return c.send(steer.Finish{Target: c.target()}) }
func until(c *call) (string, error)  { return c.send(steer.Until{Spec: c.argument}) }

func releasing(verdict steer.Verdict) func(*call) (string, error) {
	return func(c *call) (string, error) { return c.send(steer.Release{Target: c.target(), Verdict: verdict}) }
}

func approve(c *call) (string, error) {
	if c.argument != "" && c.argument != "rest" {
		return "", errors.New("the command is: [all] approve [rest]")
	}
	return c.send(steer.Approve{Target: c.target(), Rest: c.argument == "rest"})
}

func review(c *call) (string, error) {
	switch c.argument {
	case "", "on":
		return c.sendAndSay(steer.Review{On: true}, "the run stops before each task that would change a host")
	case "off":
		return c.sendAndSay(steer.Review{}, "changes no longer wait for approval")
	}
	return "", errors.New("the command is: review [on|off]")
}

func setForks(c *call) (string, error) {
	number, _ := strconv.Atoi(c.argument) // the run refuses 0
	reply, err := c.do(steer.Forks{Count: number})
	return reply.Fix, err
}

func quit(c *call) (string, error) {
	switch strings.Join(strings.Fields(c.argument), " ") {
	case "":
		_, err := c.do(steer.Stop{Mode: steer.Drain})
		c.outcome.Stopped = err == nil
		return "", err
	case "after batch":
		return c.sendAndSay(steer.QuitAfterBatch{On: true}, "the run will stop once this batch has ended; 'stay' takes that back")
	}
	return "", errors.New("the command is: quit [after batch]")
}

func stay(c *call) (string, error) {
	return c.sendAndSay(steer.QuitAfterBatch{}, "the run goes on after this batch")
}

func detach(c *call) (string, error) {
	_, err := c.do(steer.Detach{})
	c.outcome.Detached = err == nil
	return "", err
}

func addBreak(c *call) (string, error) {
	reply, err := c.do(steer.Break{Spec: c.argument})
	if err != nil {
		return "", err
	}
	added := reply.Breaks[0]
	return strings.TrimSpace(fmt.Sprintf("breakpoint %d: %s\n%s", added.Number, added.Spec, reply.Warning)), nil
}

func listBreaks(c *call) (string, error) {
	reply, err := c.do(steer.Breaks{})
	if err != nil {
		return "", err
	}
	lines := lists.Map(reply.Breaks, func(b event.Break) string { return fmt.Sprintf("%d  %s", b.Number, b.Spec) })
	return cmp.Or(strings.Join(lines, "\n"), "no breakpoints"), nil
}

func deleteBreak(c *call) (string, error) {
	number, err := strconv.Atoi(c.argument)
	if err != nil {
		return "", &event.Problem{Message: "there is no breakpoint " + c.argument, Hint: "'breaks' lists them by number"}
	}
	return c.sendAndSay(steer.Delete{Breakpoint: number}, "deleted breakpoint "+c.argument)
}
