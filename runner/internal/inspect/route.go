package inspect

import (
	"slices"
	"strings"
	"sync"

	"playhead/runner/internal/hazard"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

func (in *Inspector) routes(t *turn.Task, items func(*ledger.Host) []turn.Item) map[string]string {
	var visits []hazard.Visit
	skipped := true
	for _, h := range t.Workers() {
		for _, item := range items(h) {
			skipped = skipped && item.Skipped()
			if item.Route != nil && item.Unknown.Route+item.Unknown.Loop == "" {
				visits = append(visits, visitOf(item))
			}
		}
	}
	described := in.describe(t)
	found := in.Watcher.Before(described, visits)
	if !skipped || !described.Once || picksOneHost(t.Node) {
		return found
	}
	first := t.Hosts[0].Name
	sureToRun := func(item turn.Item) bool { return item.Ready == nil && item.Unknown.Whether() == "" }
	for _, other := range t.Hosts[1:] {
		if slices.ContainsFunc(t.Items(other), sureToRun) {
			found[first] = in.Watcher.OnceSkipped(described, first, other.Name)
			break
		}
	}
	return found
}

func visitOf(item turn.Item) hazard.Visit {
	v := hazard.Visit{
		Host: item.Task.Host.Name, Scope: item.Scope.Traced(nil), Route: item.Route, RouteErr: item.RouteErr, Args: item.Args, Known: item.Args,
		Skipped: item.Skipped(), Unsure: item.Unknown.When != "" || item.Err() != nil,
	}
	if item.Unknown.Args != "" && turn.Traits(item.Module).Has(hazard.SharingTraits|spec.SetsNamedVariables) {
		v.Known = item.Task.KnownArguments(item.Prepared)
	}
	if v.RouteErr != nil {
		var holds bool
		var err error
		unknown := item.Task.Try(func() error {
			holds, _, err = item.Task.When(item.Scope)
			return err
		})
		v.Skipped = !holds && err == nil && unknown == ""
	}
	if hasTemplate(item) {
		v.Content = func() (string, error) { return renderTemplate(item) }
	}
	return v
}

func (in *Inspector) routesMatter(t *turn.Task) bool {
	n := t.Node
	switch {
	case n.Kind != playbook.Task:
		return false
	case n.Get(playbook.DelegateTo) != nil || t.Once != ledger.ForEach:
		return true
	}
	return (n.IsHandler || turn.Traits(n.Module).Has(hazard.SharingTraits)) && len(t.Play().Hosts) > 1 && in.sharesMachines(t.Play())
}

// sharesMachines reports whether two of a play's hosts are one machine.
func (in *Inspector) sharesMachines(p *outline.Play) bool {
	answer, _ := in.shared.LoadOrStore(p, sync.OnceValue(func() bool {
		seen := map[string]bool{}
		for _, h := range p.Hosts {
			rt, err := in.Previewer.Route(p, p.Written.Gather, h.Vars)
			if err != nil || rt.Connect() != nil {
				continue
			}
			if seen[rt.Identity()] {
				return true
			}
			seen[rt.Identity()] = true
		}
		return false
	}))
	return answer.(func() bool)()
}

// picksOneHost reports whether a task's condition is the usual way to run it in one batch only.
func picksOneHost(n *playbook.Node) bool {
	return slices.ContainsFunc(n.Values(playbook.When), func(condition any) bool {
		text, ok := condition.(*templating.Text)
		isBatch := func(path string) bool { return strings.HasPrefix(path, "ansible_play_batch") }
		return ok && slices.ContainsFunc(templating.Names(text), isBatch)
	})
}
