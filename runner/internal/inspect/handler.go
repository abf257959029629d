package inspect

import (
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
)

// EndBatch reports the handlers that are still pending for its hosts. A host that was stopped may yet be resumed.
func (in *Inspector) EndBatch(b *outline.Batch) {
	handlers := b.Play.Handlers
	waiting := ledger.Only(b.Hosts, func(h *ledger.Host) bool {
		return in.Ledger.Unfinished(h).StoppedAt == nil && in.Ledger.HasPendingHandlers(h, handlers.Matching)
	})
	if len(waiting) == 0 || in.Watcher.Store.Magic.Value("ansible_check_mode") == true {
		return
	}
	for _, handler := range handlers.All() {
		pending := ledger.Only(in.Ledger.Pending(waiting, handler), func(h *ledger.Host) bool { return !turn.AlwaysNotifies(b, h, handler) })
		if len(pending) == 0 {
			continue
		}
		renderer := turn.RendererOf(b.Play, handler).Quiet()
		scope, _ := renderer.Frame.Scope(pending[0].Vars) // only for playhead_silence
		t := &hazard.Task{Node: handler, Pos: handler.Pos, Title: handler.Qualify(handler.Title()), Scope: scope, Env: renderer.Env}
		failure := in.Ledger.Unfinished(pending[0]).Failure
		if failure != nil {
			t.Row = failure.Row
		}
		in.Watcher.Lost(t, ledger.Names(pending), failure != nil && pending[0].Out(), b.Play.Outline.Tags.SkipImplicit())
	}
}

// handlersOf says where the handlers of some names would run for a host.
func (in *Inspector) handlersOf(p *outline.Play, h *ledger.Host, notified []string) []hazard.Handler {
	var handlers []hazard.Handler
	for _, name := range notified {
		for _, n := range p.Handlers.Matching(name) {
			rt, err := in.Previewer.Route(p, n, h.Vars)
			if rt != nil && !n.Module.Hostless && (err != nil || rt.Connect() == nil) {
				handlers = append(handlers, hazard.Handler{Title: n.Title(), Placed: n.Get(playbook.DelegateTo) != nil && n.Get(playbook.DelegateTo).From == n, Route: rt})
			}
		}
	}
	return handlers
}
