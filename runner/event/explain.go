package event

import (
	"slices"
	"strconv"
	"strings"
)

// Fact is one line of a route's explanation.
type Fact struct {
	Label string // such as "Runs on"; empty on a line that continues the one before
	Value string
	Why   string
	Pos   Pos

	IsMachine bool // Value is where the task runs
}

// Explain answers where the task runs, why there, as whom, with whose variables, and where its results go.
// covers is the other hosts that a run_once task stood in for, if that is known yet.
func (r *Route) Explain(covers []string) []Fact {
	facts := []Fact{r.runsOn()}
	facts = append(facts, r.connects()...)
	facts = append(facts, r.becomes()...)
	if r.ByAnsible != "" {
		facts = append(facts, Fact{Label: "Runs by", Value: "Ansible's own plugins", Why: r.ByAnsible}, Fact{Why: "so it has no live output, probes or undo"})
	}
	if r.Flow != "" {
		from, to := "the controller", r.Host
		if r.Machine() != r.Host {
			from = r.Machine()
		}
		if r.Flow == FromHost {
			from, to = to, from
		}
		facts = append(facts, Fact{Label: "Files move", Value: from + " → " + to, Why: "mode: " + string(r.Flow)})
	}
	facts = append(facts, Fact{Label: "Variables", Value: r.Host + "'s"})
	if r.RunOnce {
		others := "the rest of its batch"
		if len(covers) > 0 {
			others = Names(covers)
		}
		facts = append(facts, Fact{Label: "Once", Value: r.Host + " stands in for " + others, Why: "run_once"})
	}
	return append(facts, r.results()...)
}

func (r *Route) runsOn() Fact {
	d := r.Delegate
	if d.Value == "" && d.Written == "" {
		return Fact{Label: "Runs on", IsMachine: true, Value: r.Host, Why: "not delegated"}
	}
	fact := Fact{Label: "Runs on", IsMachine: true, Value: d.Value, Why: d.Name + ": " + d.Value, Pos: d.Pos}
	if d.Written != "" {
		fact.Why = d.Name + ": " + d.Written
	}
	if d.Value == "" {
		fact.Value = "not known yet"
	}
	if d.Origin != "" && d.Origin != "the task" {
		fact.Why += ", from " + d.Origin
	}
	return fact
}

func (r *Route) connects() []Fact {
	switch r.Connection.Value {
	case "":
		return nil
	case "none":
		return []Fact{{Label: "Connects", Value: "nowhere", Why: "this module runs inside playhead"}}
	case "local":
		return []Fact{{Label: "Connects", Value: "the controller itself", Why: "local: " + r.Connection.Source(), Pos: r.Connection.Pos}}
	}
	target := r.Address.Value
	if r.User.Value != "" {
		target = r.User.Value + "@" + target
	}
	if r.Port.Value != "" {
		target += ":" + r.Port.Value
	}
	facts := []Fact{{Label: "Connects", Value: target, Why: "address: " + r.Address.Source(), Pos: r.Address.Pos}}
	if r.Jump.Value != "" {
		facts = slices.Insert(facts, 0, Fact{Label: "Jumps via", Value: r.Jump.Value, Why: r.Jump.Source(), Pos: r.Jump.Pos})
	}
	if r.Port.Value != "" {
		facts = append(facts, Fact{Why: "port: " + r.Port.Source(), Pos: r.Port.Pos})
	}
	if r.User.Value == "" {
		return append(facts, Fact{Why: "user: left to ssh's configuration"})
	}
	return append(facts, Fact{Why: "user: " + r.User.Source(), Pos: r.User.Pos})
}

func (r *Route) becomes() []Fact {
	switch r.Become.Value {
	case "":
		return nil
	case "false":
		return []Fact{{Label: "Becomes", Value: "nobody else", Why: r.Become.Source(), Pos: r.Become.Pos}}
	}
	facts := []Fact{{Label: "Becomes", Value: r.BecomeUser.Value + ", by " + r.BecomeMethod.Value, Why: r.Become.Source(), Pos: r.Become.Pos}}
	if r.BecomeUser.Name != "" {
		facts = append(facts, Fact{Why: "user: " + r.BecomeUser.Source(), Pos: r.BecomeUser.Pos})
	}
	if r.BecomeMethod.Name != "" {
		facts = append(facts, Fact{Why: "method: " + r.BecomeMethod.Source(), Pos: r.BecomeMethod.Pos})
	}
	return facts
}

func (r *Route) results() []Fact {
	var facts []Fact
	spread := ""
	if r.RunOnce {
		spread = " and the rest of its batch"
	}
	if r.Register != "" {
		facts = append(facts, Fact{Label: "Result", Value: "registered on " + r.Host + spread + " as " + r.Register})
	}
	switch {
	case r.FactsTo == "":
	case r.FactsTo != r.Host:
		facts = append(facts, Fact{Label: "Facts", Value: "kept on " + r.FactsTo, Why: "delegate_facts: true"})
	case r.Machine() != r.Host:
		facts = append(facts, Fact{Label: "Facts", Value: "kept on " + r.Host + spread + ", not on " + r.Machine(), Why: "no delegate_facts"})
	default:
		facts = append(facts, Fact{Label: "Facts", Value: "kept on " + r.Host + spread})
	}
	return facts
}

// Source says in words where a setting came from.
func (s Setting) Source() string {
	var text string
	switch {
	case s.Name == "":
		return s.Origin
	case s.Owner != "":
		text = s.Owner + "'s " + s.Name + ", from " + s.Origin
	default:
		text = s.Name + ", from " + s.Origin
	}
	if s.Written != "" {
		text += ": " + s.Written
	}
	return text
}

// Names lists hosts for a sentence, and counts those past the first few.
func Names(hosts []string) string {
	const shown = 4
	switch {
	case len(hosts) < 2:
		return strings.Join(hosts, "")
	case len(hosts) > shown:
		return strings.Join(hosts[:shown-1], ", ") + " and " + strconv.Itoa(len(hosts)-shown+1) + " more"
	}
	return strings.Join(hosts[:len(hosts)-1], ", ") + " and " + hosts[len(hosts)-1]
}
