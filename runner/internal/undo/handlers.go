package undo

import (
	"maps"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// This file keeps what the handlers of a change need, so that an undo can run them without the tasks that came before:
// the variables that the host had learned, and the roles that an include had brought in.

// largestVariable bounds one variable. A handler that reads a larger one finds it undefined.
const largestVariable = 1 << 20

// learned is the variables that a host has gained since its last such record.
type learned struct {
	Host  string `json:"host"`
	Batch Batch  `json:"batch"`
	// Values has a dictionary for each of keptKinds, in templating.Encode's form.
	Values []byte `json:"values"`

	position position
}

var keptKinds = []vars.Kind{vars.Fact, vars.Included, vars.Set, vars.Override}

// role is an include_role that brought handlers in.
type role struct {
	Play event.Key `json:"play"`
	Task []byte    `json:"task"` // what playbook.Node.RoleInclude gives, in templating.Encode's form

	node *playbook.Node
}

// savedHost is what the store has of a host's variables. It belongs to whoever is at work for that host.
type savedHost struct {
	batch   *outline.Batch // the last in which it notified a handler
	sources map[*vars.Source]bool
}

func (s *Store) prepareHandlers(task *turn.HostTask, names []string) {
	b, host := task.Task.Step.Batch, task.Host
	s.mu.Lock()
	saved := s.saved[host.Name]
	if saved == nil {
		saved = &savedHost{sources: map[*vars.Source]bool{}}
		s.saved[host.Name] = saved
	}
	s.mu.Unlock()
	if saved.batch != b {
		saved.batch = b
		s.saveVariables(host, saved) // now too, in case the run is killed before EndBatch
	}
	for _, name := range names {
		for _, handler := range b.Play.Handlers.Matching(name) {
			s.saveRole(s.batchOf(b).Play, handler)
		}
	}
}

// EndBatch keeps the variables of the hosts that have notified a handler in a batch.
func (s *Store) EndBatch(b *outline.Batch) {
	if s == nil {
		return
	}
	for _, h := range b.Hosts {
		s.mu.Lock()
		saved := s.saved[h.Name]
		s.mu.Unlock()
		if saved != nil && saved.batch == b {
			s.saveVariables(h, saved)
		}
	}
}

func (s *Store) saveVariables(h *ledger.Host, saved *savedHost) {
	var values []any
	fresh := map[*vars.Source]bool{}
	for _, kind := range keptKinds {
		dict := templating.NewDict()
		if kind == vars.Included {
			dict = s.publicAnswers(saved.batch.Play)
		}
		for _, v := range h.Vars.Learned(kind) {
			if !saved.sources[v.Source] && s.mayKeep(kind, v) {
				dict.Set(v.Name, v.Value)
				fresh[v.Source] = true
			}
		}
		values = append(values, dict)
	}
	maps.Copy(saved.sources, fresh)
	if encoded, err := templating.Encode(nil, values, s.options.Vault); err == nil && slices.ContainsFunc(values, templating.Truth) {
		s.add(&record{Learned: &learned{Host: h.Name, Batch: s.batchOf(saved.batch), Values: encoded}})
	}
}

// publicAnswers gives what was typed at the play's prompts, but for what is secret.
func (s *Store) publicAnswers(p *outline.Play) *templating.Dict {
	answers := templating.NewDict()
	for _, prompt := range p.Written.Prompts {
		name := templating.Str(prompt.Value("name"))
		if answer, asked := p.Vars.Prompted.Get(name); asked && !outline.IsPrivate(prompt) {
			answers.Set(name, answer)
		}
	}
	return answers
}

func (s *Store) mayKeep(kind vars.Kind, v vars.Variable) bool {
	if v.Source == nil || v.Source.Hidden || s.hidden.Any() && s.holdsHidden(templating.Repr(v.Value)) {
		return false
	}
	if kind == vars.Fact {
		return true
	}
	encoded, err := templating.Encode(nil, v.Value, s.options.Vault)
	return err == nil && len(encoded) <= largestVariable
}

func (s *Store) saveRole(play event.Key, handler *playbook.Node) {
	included, task := handler.RoleInclude()
	if included == nil {
		return
	}
	s.mu.Lock()
	known := slices.ContainsFunc(s.roles, func(r role) bool { return r.node == included })
	s.mu.Unlock()
	if known || s.hidden.Any() && s.holdsHidden(templating.Repr(task)) {
		return
	}
	if encoded, err := templating.Encode(nil, task, s.options.Vault); err == nil {
		s.add(&record{Role: &role{Play: play, Task: encoded, node: included}})
	}
}

// Recall gives a host the variables that it had at the end of a batch, in place of those that it has.
func (s *Store) Recall(h *vars.Host, b Batch, source *vars.Source) error {
	s.mu.Lock()
	records := slices.DeleteFunc(slices.Clone(s.learned), func(l learned) bool { return l.Host != h.Name })
	s.mu.Unlock()
	h.Unlearn(vars.Included)
	h.Unlearn(vars.Set)
	if len(records) == 0 {
		return nil
	}
	from, err := s.file.reader()
	if err != nil {
		return err
	}
	defer from.open.Close()

	for _, l := range records {
		if s.begunAfter(l.Batch, b) {
			break
		}
		r, err := from.read(l.position)
		if err != nil {
			return err
		}
		decoded, err := templating.Decode(r.Learned.Values, s.options.Vault)
		if err != nil {
			return err
		}
		for i, values := range playbook.List(decoded) {
			dict, _ := values.(*templating.Dict)
			if keptKinds[i] == vars.Fact {
				h.AddFacts(dict, source)
				continue
			}
			for name, value := range dict.All() {
				h.Put(keptKinds[i], templating.Str(name), value, source)
			}
		}
	}
	return nil
}

// begunAfter reports whether one batch made its first change later than another.
func (s *Store) begunAfter(one, other Batch) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.firstChange[one.key()] > s.firstChange[other.key()]
}

// Roles gives the include_role tasks that brought in the handlers which a play's changes have notified.
func (s *Store) Roles(play event.Key) (tasks []*templating.Dict, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.roles {
		if r.Play != play {
			continue
		}
		decoded, err := templating.Decode(r.Task, s.options.Vault)
		if err != nil {
			return nil, err
		}
		if task, ok := decoded.(*templating.Dict); ok {
			tasks = append(tasks, task)
		}
	}
	return tasks, nil
}
