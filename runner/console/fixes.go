package console

import (
	"errors"
	"strings"

	"playhead/runner/event"
	"playhead/runner/steer"
)

// fixing makes a command that is one request, and says what it has changed.
func fixing(verb steer.Verb) func(*call) (string, error) {
	return func(c *call) (string, error) { return fixed(c.do(steer.Request{Verb: verb, NewDelegate: c.argument})) }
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

// assigning makes a command that takes NAME=YAML. Only the run knows whether the value is a secret, so the line is
// repeated in its words.
func assigning(verb steer.Verb) func(*call) (string, error) {
	return func(c *call) (string, error) {
		name, value, ok := strings.Cut(c.argument, "=")
		name = strings.TrimSpace(name)
		if !ok || name == "" {
			c.showAs(string(verb))
			return "", errors.New("write it as NAME=VALUE")
		}
		reply, err := c.do(steer.Request{Verb: verb, Name: name, Value: strings.TrimSpace(value)})
		if err != nil {
			reply.Fix = string(verb) + " " + name + "=…"
		}
		c.showAs(reply.Fix)
		return fixed(reply, err)
	}
}

func (c *call) showAs(line string) {
	c.shown = line
	if c.all {
		c.shown = "all " + line
	}
}

func gather(c *call) (string, error) {
	reply, err := c.do(steer.Request{Verb: steer.Gather, Pattern: c.argument})
	if err != nil {
		return "", err
	}
	return "gathered the facts of " + event.Names(reply.Hosts), nil
}
