package inspect

import (
	"playhead/runner/internal/config"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// BeginBatch looks at the keywords of a play that is about to begin.
func (in *Inspector) BeginBatch(b *outline.Batch) {
	play, root := b.Play, b.Play.Written.Root
	renderer := turn.RendererOf(play, root).Quiet()
	scope, err := renderer.Frame.Scope(nil)
	if b.Number != 1 || len(b.Hosts) == 0 || err != nil {
		return
	}
	at := func(keyword string) (written any, t *hazard.Task) {
		written, pos := play.Written.Option(keyword)
		return written, &hazard.Task{Node: root, Pos: pos, Title: play.Name, Scope: scope, Env: renderer.Env}
	}
	for _, keyword := range []string{"serial", "max_fail_percentage"} {
		written, t := at(keyword)
		for _, name := range undefinedIn(written, renderer.Env, scope) {
			if holder := in.holder(play, name); holder != "" {
				in.Watcher.PlayCannotSee(t, keyword, name, []string{holder})
			}
		}
	}
	if play.MaxFail >= 100 && len(play.Batches) > 1 {
		_, t := at("max_fail_percentage")
		in.Watcher.BatchEndsRun(t)
	}
}

// undefinedIn lists the variables of a scope that a value asks for in vain.
func undefinedIn(written any, env *templating.Env, scope *vars.Scope) (names []string) {
	traced := scope.Traced(func(host *vars.Host, name string, found bool) {
		if !found && host == nil {
			names = append(names, name)
		}
	})
	_, _ = env.Render(written, traced) // only what it reads matters
	return names
}

// holder names one of a play's hosts that has a variable from the inventory, or gives "".
func (in *Inspector) holder(play *outline.Play, name string) string {
	for _, h := range play.Hosts {
		if d, found := in.Watcher.Store.Scope(h.Vars).Winner(name); found && d.Level == vars.Written {
			return h.Name
		}
	}
	return ""
}

// firstHostDecides looks at an end_play or an end_batch whose condition is not the same for all hosts.
func (in *Inspector) firstHostDecides(t *turn.Task) string {
	n := t.Node
	if !n.Meta.Ends || n.Meta.EachHost || n.Get(playbook.When) == nil || len(t.Hosts) < 2 || n.Mentions("inventory_hostname") > 0 && picksOneHost(n) {
		return ""
	}
	t = t.Quiet()
	answer := func(h *ledger.Host) (holds, known bool) {
		item := t.Items(h)[0]
		return !item.Skipped(), item.Err() == nil && item.Unknown.Any() == "" && h.Position.Possible() == ""
	}
	first, known := answer(t.Hosts[0])
	others := ledger.Only(t.Hosts[1:], func(h *ledger.Host) bool {
		holds, known := answer(h)
		return known && holds != first
	})
	if !known || len(others) == 0 {
		return ""
	}
	return in.Watcher.DecidedByFirst(in.describe(t), t.Hosts[0].Name, first, ledger.Names(others))
}

// guardsOf names the keywords that are meant to end a play before its later batches, where a task has them.
func (in *Inspector) guardsOf(t *turn.Task) (keywords []string) {
	if t.Play().MaxFail >= 0 {
		keywords = append(keywords, "max_fail_percentage")
	}
	fatal, _ := t.Renderer.Quiet().Flag(playbook.AnyErrorsFatal, t.Scope.Traced(nil), in.Config.Flag(config.AnyErrorsFatal))
	if fatal && t.Step.Batch.Number < len(t.Play().Batches) {
		keywords = append(keywords, "any_errors_fatal, which ends this batch but not the later ones")
	}
	return keywords
}
