package outline

import (
	"fmt"
	"slices"
	"sync"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Handlers is a play's handlers, which an included role may add to. It is safe for concurrent use.
type Handlers struct {
	play *Play

	mu      sync.Mutex // guards the rest
	groups  [][]*playbook.Node
	answers map[string][]*playbook.Node // by the name that was notified
}

func newHandlers(p *Play) *Handlers {
	return &Handlers{play: p, groups: slices.Clip(p.Written.Handlers), answers: map[string][]*playbook.Node{}}
}

// All lists the handlers in the order in which they run.
func (h *Handlers) All() []*playbook.Node {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Concat(h.groups...)
}

func (h *Handlers) adopt(groups [][]*playbook.Node) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.groups = append(h.groups, groups...)
	clear(h.answers)
}

func (h *Handlers) forgetAdopted() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.groups = slices.Clip(h.play.Written.Handlers)
	clear(h.answers)
}

// Matching gives the handlers of a name: the last that has it, and one of each name among those that listen to it.
func (h *Handlers) Matching(name string) []*playbook.Node {
	h.mu.Lock()
	groups := h.groups
	found, known := h.answers[name]
	h.mu.Unlock()
	if known {
		return found
	}
	found = h.search(groups, name)
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(groups) == len(h.groups) {
		h.answers[name] = found
	}
	return found
}

func (h *Handlers) search(groups [][]*playbook.Node, name string) (found []*playbook.Node) {
	named := false
	var listeners []string
	for _, group := range slices.Backward(groups) {
		for _, handler := range group {
			own := h.name(handler)
			if !named && own != "" && isCalled(handler, own, name) {
				named, found = true, append(found, handler)
			}
			// A topic is never rendered.
			listens := slices.ContainsFunc(handler.Listen, func(topic any) bool { return isCalled(handler, templating.Str(topic), name) })
			if listens && (own == "" || !slices.Contains(listeners, own)) {
				listeners, found = append(listeners, own), append(found, handler)
			}
		}
	}
	return found
}

// isCalled reports whether a notified name means one of a handler's own, which its role's name may come before.
func isCalled(handler *playbook.Node, own, notified string) bool {
	if own == notified {
		return true
	}
	role := handler.Role
	return role != nil && (notified == role.Name+" : "+own || notified == role.ShortName+" : "+own)
}

// name renders a handler's name, with no host's variables. One that needs those answers to nothing.
func (h *Handlers) name(handler *playbook.Node) string {
	if handler.Name == nil {
		return ""
	}
	if !templating.IsTemplate(handler.Name) {
		return templating.Str(handler.Name)
	}
	name, err := h.play.render(handler.Name, handler)
	if err != nil {
		h.play.Outline.stream.Notice(handler.Pos, "the handler cannot be notified by this name, which is worked out without a host's variables")
		return ""
	}
	return templating.Str(name)
}

// Unknown words a task's notification of a name that no handler answers to.
func (h *Handlers) Unknown(task *playbook.Node, name string) *templating.Error {
	problem := &templating.Error{Pos: task.Pos, Msg: "no handler is named '" + name + "', or listens to it"}
	if notify := task.Get(playbook.Notify); notify != nil {
		problem.Pos = notify.Pos
	}
	if imported := h.ImportNamed(name); imported != nil {
		at := h.play.Outline.stream.Place(imported.Pos)
		problem.Hint = fmt.Sprintf("that is the name of the import at %s:%d, which cannot be notified; include_tasks can be notified by its name", at.File, at.Line)
		return problem
	}
	var known []string
	for _, handler := range h.All() {
		known = append(known, handler.Title())
	}
	problem.Hint = templating.DidYouMean(name, known)
	return problem
}

// ImportNamed finds an import among the handlers that has a name, or gives nil.
func (h *Handlers) ImportNamed(name string) *playbook.Node {
	for _, handler := range h.All() {
		for outer := range handler.Lineage() {
			if outer.Kind == playbook.Import && outer.IsHandler && outer.Title() == name {
				return outer
			}
		}
	}
	return nil
}
