package console

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/steer"
)

func selectHost(c *call) (string, error) {
	c.cell = steer.Cell{Host: c.argument}
	reply, err := c.do(steer.Where{Target: c.target()})
	if err == nil {
		c.console.choose(reply.Hosts[0])
	}
	return "", err
}

func where(c *call) (string, error) {
	reply, err := c.do(steer.Where{Target: c.target()})
	if err != nil {
		return "", err
	}
	if reply.Frames == nil {
		return "", errors.New("no play has begun")
	}
	rows := lists.Map(reply.Frames, func(f steer.Frame) []string { return []string{string(f.Kind), f.Title, f.Pos.String()} })
	return reply.Hosts[0] + " is at\n" + table("  ", rows), nil
}

func table(indent string, rows [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, indent+strings.Join(row, "\t"))
	}
	_ = w.Flush() // into memory
	lines := strings.Split(strings.TrimRight(b.String(), "\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

func printValue(c *call) (string, error) {
	reply, err := c.do(steer.Print{Target: c.target(), Expression: c.argument})
	return reply.Value, err
}

func watch(c *call) (string, error) {
	console := c.console
	console.mu.Lock()
	if !slices.Contains(console.watches, c.argument) {
		console.watches = append(console.watches, c.argument)
	}
	console.mu.Unlock()
	return watched(c), nil
}

func unwatch(c *call) (string, error) {
	console := c.console
	console.mu.Lock()
	defer console.mu.Unlock()
	i := slices.Index(console.watches, c.argument)
	if i < 0 {
		return "", errors.New("that is not being watched")
	}
	console.watches = slices.Delete(console.watches, i, i+1)
	return "no longer watching " + c.argument, nil
}

func watched(c *call) string {
	reply, err := c.do(steer.Evaluate{Target: c.target(), Expression: c.argument})
	if err != nil {
		return c.argument + ": " + ProblemOf(err).Message
	}
	return c.argument + " = " + reply.Variables[0].Value
}

func why(c *call) (string, error) {
	reply, err := c.do(steer.Why{Target: c.target(), Name: c.argument})
	if err != nil {
		return "", err
	}
	return Explain(*reply.Why, reply.Hosts[0]), nil
}

// Explain words where a host's variable comes from.
func Explain(origin steer.Origin, host string) string { return explain(origin, " on "+host, "") }

func explain(origin steer.Origin, whose, indent string) string {
	head := indent + origin.Name + whose
	switch {
	case origin.Value != "":
		head += " is " + origin.Value
	case origin.Definitions == nil:
		head += " is not defined"
	}
	lines := []string{head}
	var rows [][]string
	for i, d := range origin.Definitions {
		verdict := "loses"
		if i == 0 {
			verdict = "wins"
		}
		rows = append(rows, []string{verdict, d.Origin, d.Pos.String(), d.Value})
	}
	if rows != nil {
		lines = append(lines, table(indent+"  ", rows))
	}
	for _, from := range origin.From {
		lines = append(lines, explain(from, "", indent+"  "))
	}
	return strings.Join(lines, "\n")
}

func route(c *call) (string, error) {
	reply, err := c.do(steer.Route{Target: c.target()})
	if err != nil {
		return "", err
	}
	var parts []string
	for _, route := range reply.Routes {
		task := reply.Frames[0]
		rows := lists.Map(route.Explain(nil), func(f event.Fact) []string { return []string{f.Label, f.Value, f.Why, f.Pos.String()} })
		parts = append(parts, fmt.Sprintf("%s   %s   %s\n%s", withDelegate(route.Host, route.Machine()), task.Title, task.Pos, table("  ", rows)))
	}
	return strings.Join(parts, "\n"), nil
}
