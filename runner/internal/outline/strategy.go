package outline

import (
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/playbook"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// Strategy is how a play's hosts keep pace with each other.
type Strategy string

// The strategies, by Ansible's names.
const (
	Linear     Strategy = "linear"
	Debug      Strategy = "debug" // linear, with a stop at each failure
	Free       Strategy = "free"
	HostPinned Strategy = "host_pinned" // free, and a host keeps its fork to the end of the play
)

// Independent reports whether each host goes at its own pace.
func (s Strategy) Independent() bool { return s == Free || s == HostPinned }

// strategyNamed gives the strategy that a name stands for. Mitogen's differ from Ansible's only in how they connect.
func strategyNamed(name string, pos templating.Pos) (Strategy, error) {
	short := Strategy(strings.TrimPrefix(fqcn.Base(name), "mitogen_"))
	if slices.Contains([]Strategy{Linear, Debug, Free, HostPinned}, short) {
		return short, nil
	}
	problem := &templating.Error{Pos: pos, Msg: "the strategy plugin '" + name + "' is not supported", Hint: "playhead has linear, free, host_pinned and debug"}
	return "", &lifetime.Fatal{Err: problem, Exit: event.ExitError}
}

// CheckStrategy refuses a play whose strategy is written out, and is not one of playhead's.
func CheckStrategy(p *playbook.Play) error {
	written, pos := p.Option("strategy")
	if written == nil || strings.Contains(templating.Str(written), "{") {
		return nil
	}
	_, err := strategyNamed(templating.Str(written), pos)
	return err
}
