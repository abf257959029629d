package schedule

import (
	"slices"

	"playhead/runner/internal/config"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// notices renders the names that the task notifies.
func (j *job) notices(scope *vars.Scope) ([]string, error) {
	v, err := j.keyword(playbook.Notify, scope)
	var names []string
	for _, name := range playbook.List(v) {
		names = append(names, templating.Str(name))
	}
	return names, err
}

// notify notes the names of a changed task. One changed item notifies for the whole loop.
func (j *job) notify() {
	for _, o := range j.outcomes {
		for _, name := range o.notify {
			switch {
			case slices.Contains(j.host.notices, name):
			case j.answering(name) != nil:
				j.host.notices = append(j.host.notices, name)
			case j.Config.Flag(config.MissingHandler):
				fault := j.noHandler(name)
				fault.Msg += "; the task has made its change"
				j.abort(fault, j.node, ExitError)
			default:
				j.Stream.Notice(j.node.Pos, j.noHandler(name).Msg)
			}
		}
	}
}

// endsRun reports whether a result notifies a missing handler. Ansible stops before it prints such a result.
func (j *job) endsRun(o *outcome) bool {
	return o.changed && !o.trouble() && j.loop == nil && j.Config.Flag(config.MissingHandler) &&
		slices.ContainsFunc(o.notify, func(name string) bool { return j.answering(name) == nil })
}

func (j *job) noHandler(name string) *templating.Error {
	fault := &templating.Error{Pos: j.node.Get(playbook.Notify).Pos, Msg: "no handler is named '" + name + "', or listens to it"}
	var known []string
	for _, handler := range j.allHandlers() {
		known = append(known, handler.Title())
	}
	if near := templating.Suggest(name, known); near != "" {
		fault.Hint = "did you mean '" + near + "'?"
	}
	return fault
}

func (p *play) allHandlers() []*playbook.Node {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Concat(p.handlers...)
}

// adopt adds the roles and handlers that an include brought in.
func (p *play) adopt(included *playbook.Node) {
	roles, handlers := playbook.Brings([]*playbook.Node{included})
	if roles == nil {
		return
	}
	p.vars.AddRoles(roles)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handlers, p.answers = append(p.handlers, handlers...), nil
}

// answering gives the handlers of a name: the last that has it, and one of each name among those that listen to it.
func (p *play) answering(name string) []*playbook.Node {
	p.mu.Lock()
	groups := p.handlers
	found, known := p.answers[name]
	p.mu.Unlock()
	if known {
		return found
	}
	var named *playbook.Node
	var listeners []string
	for _, group := range slices.Backward(groups) {
		for _, handler := range group {
			own := p.handlerText(handler, handler.Name)
			if named == nil && own != nil && slices.Contains(handlerNames(handler, own[0]), name) {
				named, found = handler, append(found, handler)
			}
			if !slices.Contains(p.handlerText(handler, handler.Listen), name) || own != nil && slices.Contains(listeners, own[0]) {
				continue
			}
			listeners, found = append(listeners, own...), append(found, handler)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(groups) == len(p.handlers) {
		if p.answers == nil {
			p.answers = map[string][]*playbook.Node{}
		}
		p.answers[name] = found
	}
	return found
}

func handlerNames(handler *playbook.Node, own string) []string {
	if handler.Role == nil {
		return []string{own}
	}
	return []string{own, handler.Role.Name + " : " + own, handler.Role.ShortName + " : " + own}
}

// handlerText renders a handler's name or topics, with no host's variables. What needs those answers to nothing.
func (p *play) handlerText(handler *playbook.Node, written any) []string {
	scope, err := p.scopeAt(handler)
	if err == nil {
		written, err = p.envOf(handler).Render(written, scope)
	}
	if err != nil {
		p.Stream.Notice(handler.Pos, "the handler cannot be notified by this name, which is worked out without a host's variables")
		return nil
	}
	var texts []string
	for _, v := range playbook.List(written) {
		texts = append(texts, templating.Str(v))
	}
	return texts
}

// flush runs the handlers that hosts have notified, in the order in which they are written.
func (w *walker) flush(s *step, hosts []*host) {
	for i := 0; !w.over(); i++ {
		hosts = only(hosts, (*host).active)
		waiting := false
		for _, h := range hosts {
			for _, name := range h.notices {
				for _, handler := range w.answering(name) {
					mark(&h.notified, handler)
				}
			}
			h.notices, waiting = nil, waiting || len(h.notified) > 0
		}
		if !waiting {
			return
		}
		handlers := w.allHandlers()
		for ; i < len(handlers) && !slices.ContainsFunc(hosts, func(h *host) bool { return h.notified[handlers[i]] }); i++ {
		}
		if i >= len(handlers) {
			return
		}
		notified := only(hosts, func(h *host) bool { return h.notified[handlers[i]] })
		for _, h := range notified {
			delete(h.notified, handlers[i])
		}
		handler, err := w.unfold(s, unfoldKey{node: handlers[i]}, "")
		if err != nil {
			w.abort(err, handlers[i], exitFor(err))
			return
		}
		w.perform(handler, notified)
	}
}
