package debug

import (
	"context"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/runner/steer"
	"playhead/templating"
)

// mostOrigins bounds how many variables one answer explains.
const mostOrigins = 40

// explainer follows one value back to where it is written.
type explainer struct {
	session *Session
	secrets *emit.Secrets
	seen    map[string]bool
}

func (s *Session) why(ctx context.Context, r steer.Why) (steer.Reply, error) {
	v, secrets, err := s.lookAt(ctx, r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	steps, err := parsePath(r.Name)
	if err != nil {
		return steer.Reply{}, err
	}
	host := v.Scope.Host().Name
	origin := (&explainer{session: s, secrets: secrets, seen: map[string]bool{}}).explain(v, steps)
	if origin.Definitions == nil {
		origin.Definitions = s.implied(r.Target, v, secrets, steps[0])
	}
	if origin.Definitions == nil {
		return steer.Reply{}, &templating.Error{Msg: "nothing defines '" + steps[0] + "' for " + host, Hint: templating.DidYouMean(steps[0], v.Scope.Names())}
	}
	return steer.Reply{Hosts: []string{host}, Why: &origin}, nil
}

func (x *explainer) explain(v view.View, steps path) steer.Origin {
	origin := steer.Origin{Name: steps.String()}
	x.seen[origin.Name] = true
	if value, err := v.Guarded(origin.Name); err == nil {
		origin.Value = brief(x.secrets, value)
	}
	v, steps = x.owner(v, steps)
	for i, d := range v.Scope.Definitions(steps[0]) {
		written, rest, pos := descend(d.Value, steps[1:], d.Pos())
		shown := event.Variable{Name: origin.Name, Origin: d.Origin, Pos: x.session.run.Stream.Place(pos), Value: brief(x.secrets, written)}
		secret := v.Hides(steps[0], d, written) || slices.ContainsFunc(steps, vars.IsPassword)
		switch {
		case secret:
			shown.Value = emit.Mask
		case len(rest) > 0 && !templating.IsTemplate(written):
			shown.Value = "(it has no " + rest[0] + ")"
		case i == 0:
			origin.From = x.sources(v, written, rest)
		}
		origin.Definitions = append(origin.Definitions, shown)
	}
	return origin
}

// owner gives the variable that a path really starts from: another host's for hostvars, and a fact's own for ansible_facts.
func (x *explainer) owner(v view.View, steps path) (view.View, path) {
	store := x.session.run.Store
	if steps[0] == "hostvars" && len(steps) > 2 && store.Inventory().Has(steps[1]) {
		v.Scope, steps = store.Scope(store.Host(steps[1])), steps[2:]
	}
	if steps[0] != "ansible_facts" || len(steps) < 2 {
		return v, steps
	}
	for _, name := range []string{"ansible_" + steps[1], steps[1]} {
		if d, ok := v.Scope.Winner(name); ok && d.Level == vars.Learned {
			return v, append(path{name}, steps[2:]...)
		}
	}
	return v, steps
}

// sources explains each variable that the templates in a value read. rest is the part of the value that was asked about.
func (x *explainer) sources(v view.View, written any, rest path) []steer.Origin {
	var origins []steer.Origin
	for _, steps := range x.references(v, written, rest) {
		if x.seen[steps.String()] || len(x.seen) >= mostOrigins {
			continue
		}
		origins = append(origins, x.explain(v, steps))
	}
	return origins
}

func (x *explainer) references(v view.View, written any, rest path) []path {
	var found []path
	text, isText := written.(*templating.Text)
	if !isText {
		_, values := view.Entries(x.secrets, written)
		for _, value := range values {
			found = append(found, x.references(v, value, nil)...)
		}
		return found
	}
	if !text.IsTemplate() {
		return nil
	}
	for _, name := range templating.Names(text) {
		steps, err := parsePath(name)
		if err != nil { // one of its keys is a variable
			steps = path{name[:strings.IndexAny(name+".", ".[")]}
		}
		switch {
		case steps[0] == "hostvars":
			found = append(found, otherHosts(v, text)...)
		case strings.Trim(text.String(), "{} ") == name:
			found = append(found, append(steps, rest...))
		default:
			found = append(found, steps)
		}
	}
	return found
}

// otherHosts finds what a template reads through hostvars, which only rendering it can tell.
func otherHosts(v view.View, text *templating.Text) []path {
	var reads vars.Reads
	_, _ = view.Quiet(v.Env).Render(text, v.Scope.Traced(nil).Noting(&reads)) // what it read before failing counts too
	var found []path
	for _, read := range reads.List {
		if read.Host != nil && read.Host != v.Scope.Host() {
			found = append(found, path{"hostvars", read.Host.Name, read.Name})
		}
	}
	return found
}

// implied explains a variable that nothing defines, but to which the task's route gives a value.
func (s *Session) implied(r steer.Target, v view.View, secrets *emit.Secrets, name string) []event.Variable {
	value, ok := v.Scope.Implied(name)
	if !ok {
		return nil
	}
	implied := event.Variable{Name: name, Origin: "implied by the route", Value: brief(secrets, value)}
	reply, err := s.route(context.Background(), steer.Route{Target: r, MostItems: 1})
	if err != nil {
		return []event.Variable{implied}
	}
	route := reply.Routes[0]
	settings := map[string]event.Setting{"host": route.Address, "user": route.User, "port": route.Port, "connection": route.Connection}
	if setting := settings[name[strings.LastIndexByte(name, '_')+1:]]; setting.Origin != "" {
		implied.Origin, implied.Pos = "the route to "+route.Machine()+": "+setting.Source(), setting.Pos
	}
	return []event.Variable{implied}
}
