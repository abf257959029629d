package console

import (
	"errors"
	"strings"

	"playhead/runner/event"
	"playhead/runner/steer"
)

func cancelTask(c *call) (string, error) { return fixed(c.do(steer.Cancel{Target: c.target()})) }
func drop(c *call) (string, error)       { return fixed(c.do(steer.Drop{Target: c.target()})) }
func wake(c *call) (string, error)       { return fixed(c.do(steer.Wake{})) }
func reload(c *call) (string, error)     { return fixed(c.do(steer.Reload{})) }

func delegate(c *call) (string, error) {
	return fixed(c.do(steer.Delegate{Target: c.target(), To: c.argument}))
}

func fixed(reply steer.Reply, err error) (string, error) {
	if err != nil {
		return "", err
	}
	said := reply.Fix
	if reply.Hosts != nil {
		said = event.Names(reply.Hosts) + ": " + said
	}
	return strings.TrimSpace(said + "\n" + reply.Warning), nil
}

func setVariable(c *call) (string, error) {
	name, value, _ := strings.Cut(c.argument, "=")
	return assign(c, steer.Set{Target: c.target(), Name: strings.TrimSpace(name), YAML: strings.TrimSpace(value)})
}

func setArgument(c *call) (string, error) {
	name, value, _ := strings.Cut(c.argument, "=")
	return assign(c, steer.Arg{Target: c.target(), Name: strings.TrimSpace(name), YAML: strings.TrimSpace(value)})
}

// assign sends the request of a command that takes NAME=YAML. Only the run knows whether the value is a secret, so the line is
// repeated in its words.
func assign(c *call, r steer.Request) (string, error) {
	name, _, ok := strings.Cut(c.argument, "=")
	if !ok || name == "" {
		c.showAs(steer.Name(r))
		return "", errors.New("write it as NAME=VALUE")
	}
	reply, err := c.do(r)
	if err != nil {
		reply.Fix = steer.Name(r) + " " + strings.TrimSpace(name) + "=…"
	}
	c.showAs(reply.Fix)
	return fixed(reply, err)
}

func (c *call) showAs(line string) {
	c.shown = line
	if c.all {
		c.shown = "all " + line
	}
}

func gather(c *call) (string, error) {
	reply, err := c.do(steer.Gather{Pattern: c.argument})
	if err != nil {
		return "", err
	}
	return "gathered the facts of " + event.Names(reply.Hosts), nil
}
