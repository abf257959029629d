package hazard

import (
	"regexp"
	"slices"
	"strings"

	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// These checks are about one host's route.

func (w *Watcher) delegateBeforeWhen(t *Task, v Visit) string {
	if !v.Skipped || v.Route.Delegate.Written == "" {
		return ""
	}
	written := v.Route.Delegate.Written
	fix := "# make the expression give omit where there is no delegate"
	if inner, ok := strings.CutSuffix(strings.TrimSpace(written), "}}"); ok && strings.Count(written, "{{") == 1 && strings.HasPrefix(inner, "{{") {
		fix = "delegate_to: \"" + strings.TrimSpace(inner) + " | default(omit, true) }}\""
	}
	return w.report(t, DelegateBeforeWhen, []string{v.Host}, fix,
		"%s fails on delegate_to: %s although its when is false, because the delegate is worked out first.", v.Host, written)
}

var expression = regexp.MustCompile(`^(groups|hostvars|item|inventory_hostname|ansible_play_\w+|play_hosts)\b|[\[|(]`)

func (w *Watcher) unknownDelegate(t *Task, v Visit) string {
	name, inv := v.Route.Delegate.Value, w.Store.Inventory()
	if name == "" || inv.Has(name) || vars.IsLoopback(name) || t.Node.Module.Hostless {
		return ""
	}
	hosts := []string{v.Host}
	if members := playbook.List(inv.Groups().Value(name)); len(members) > 0 {
		return w.report(t, UnknownDelegate, hosts, "delegate_to: \"{{ item }}\"\nloop: \"{{ groups['"+name+"'] }}\"",
			"'%s' is a group, but %s will dial it as a machine of that name, not as %s.", name, v.Host, templating.Str(members[0]))
	}
	if _, isVariable := v.Scope.Winner(name); v.Route.Delegate.Written == "" && (isVariable || expression.MatchString(name)) {
		return w.report(t, UnknownDelegate, hosts, "delegate_to: \"{{ "+name+" }}\"",
			"'%s' has no braces, so %s will dial a machine of that very name.", name, v.Host)
	}
	all := playbook.Texts(inv.Groups().Value("all"))
	known := []string{"localhost"}
	for _, other := range all {
		// An address, or web4 beside web3, is more likely another machine than a typo.
		if withoutDigits(other) != withoutDigits(name) || sameNumber(other, name) {
			known = append(known, other)
		}
	}
	isAddressOf := func(host string) bool { return w.ownAddress(t, host) == name }
	if near := templating.Suggest(name, known); near != "" && isTypoOf(name, near) && !slices.ContainsFunc(all, isAddressOf) {
		return w.report(t, UnknownDelegate, hosts, "delegate_to: "+near,
			"'%s' is not in the inventory, though %s is: %s will dial '%s' with none of %s's variables.", name, near, v.Host, name, near)
	}
	return ""
}

var (
	digits       = regexp.MustCompile(`\d+`)
	leadingZeros = regexp.MustCompile(`(^|\D)0+`)
)

func withoutDigits(name string) string { return digits.ReplaceAllString(name, "#") }

func sameNumber(a, b string) bool {
	return leadingZeros.ReplaceAllString(a, "$1") == leadingZeros.ReplaceAllString(b, "$1")
}

// isTypoOf reports whether two names differ by no more than a short stretch, and are long enough for that to tell.
func isTypoOf(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	shortest := min(len(a), len(b))
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || shortest >= 3 && len(a) <= 1 && len(b) <= 1 && (shortest > 3 || len(a)+len(b) < 2)
}

func (w *Watcher) wrongMachine(t *Task, v Visit) string {
	rt := v.Route
	if !rt.Delegated() || t.Node.Module.Hostless {
		return ""
	}
	name, hosts := rt.Delegate.Value, []string{v.Host}
	if rt.Endpoint.Local {
		// The inventory may well say that a delegate is the controller; a play's keyword says it by accident.
		if vars.IsLoopback(name) || rt.Connection.Owner == rt.Target {
			return ""
		}
		fix := "connection: ssh"
		if rt.Connection.Name == "ansible_connection" {
			fix = "# set ansible_connection: local in the inventory, for the controller alone"
		}
		return w.report(t, WrongMachine, hosts, fix, "The task says it runs on %s for %s, but runs on the controller, because of %s: local from %s.",
			name, v.Host, rt.Connection.Name, rt.Connection.Origin)
	}
	switch address := rt.Address; {
	case address.Name == "":
		return ""
	case address.Name == "inventory_hostname":
		return w.report(t, WrongMachine, hosts, "# give "+name+" an address, or remove the variable:\nansible_host: ADDRESS",
			"The task says it runs on %s, but reaches %s, because %s's ansible_host is null or omitted.", name, address.Value, name)
	case w.usesOwnName(t, v):
		return w.report(t, WrongMachine, hosts,
			"# inventory_hostname stays the original host's; give "+name+" an address of its own:\n"+address.Name+": ADDRESS",
			"The task says it runs on %s, but reaches %s, because %s is built from inventory_hostname, which is still %s.", name, address.Value, address.Name, v.Host)
	case address.Owner == "" && address.Written == "" && !t.sets(address.Name) && address.Value != name && address.Value != w.ownAddress(t, rt.Target):
		return w.report(t, WrongMachine, hosts, "# set it in the inventory, for "+v.Host+" alone:\n"+address.Name+": "+address.Value,
			"The task says it runs on %s for %s, but reaches %s, because %s from %s applies to every host.", name, v.Host, address.Value, address.Name, address.Origin)
	}
	return ""
}

// sets reports whether the task's own vars have a name.
func (t *Task) sets(name string) bool {
	_, ok := t.Node.Vars.Get(name)
	return ok
}

// usesOwnName reports whether the delegate's address differs from the one by which it is reached in its own right.
func (w *Watcher) usesOwnName(t *Task, v Visit) bool {
	if v.Route.Address.Written == "" {
		return false
	}
	own, err := v.Route.Vars.Delegate(v.Route.Vars.Host())
	if err != nil {
		return false
	}
	d, _ := own.Winner(v.Route.Address.Name)
	address, err := t.Env.Render(d.Value, own)
	return err == nil && templating.Str(address) != v.Route.Address.Value && !t.sets(v.Route.Address.Name)
}

// ownAddress is a host's address according to the inventory.
func (w *Watcher) ownAddress(t *Task, host string) string {
	scope := w.Store.Scope(w.Store.Host(host))
	for _, d := range slices.Concat(scope.Definitions("ansible_ssh_host"), scope.Definitions("ansible_host")) {
		if address, err := t.Env.Render(d.Value, scope); err == nil && d.Owner != "" {
			return templating.Str(address)
		}
	}
	return ""
}

func (w *Watcher) becomeOnController(t *Task, v Visit) string {
	rt := v.Route
	if !rt.Delegated() || !rt.Endpoint.Local || rt.Become.Value != "true" || t.Node.Module.Hostless {
		return ""
	}
	if own, err := rt.OwnEndpoint(); t.Node.Module.Name == "synchronize" && (err != nil || !own.Local) {
		return "" // rsync becomes on the host, not where it starts
	}
	fix := "become: false"
	if rt.Become.Name == "ansible_become" {
		if d, _ := rt.Vars.Winner(rt.Become.Name); t.sets(rt.Become.Name) || d.Owner != "" && !d.OfGroup {
			return "" // asked for here, or for the controller itself
		}
		fix = "vars:\n  ansible_become: false"
	} else if s, d := t.Node.Get(playbook.Become), t.Node.Get(playbook.DelegateTo); s != nil && d != nil && s.From.Within(d.From) {
		return "" // written beside delegate_to, or further in
	}
	return w.report(t, BecomeOnController, []string{v.Host}, fix, "%s's task runs on the controller as %s, because it inherits %s from %s.",
		v.Host, rt.BecomeUser.Value, rt.Become.Name, rt.Become.Origin)
}

func (w *Watcher) factsOnWrongHost(t *Task, v Visit) string {
	rt := v.Route
	if !t.Traits.Has(spec.GathersFacts) || !rt.Delegated() || rt.FactsTo != rt.Host || t.Node.Get(playbook.DelegateFacts) != nil {
		return ""
	}
	return w.report(t, FactsOnWrongHost, []string{v.Host}, "delegate_facts: true",
		"The facts of %s replace those of %s, and %s itself gets none.", rt.Machine(), v.Host, rt.Machine())
}
