package turn

import (
	"errors"

	"playhead/runner/internal/playbook"
	"playhead/runner/internal/view"
	"playhead/templating"
)

// mayGoUnused is the keywords that a task reads only after it has run, or only if it logs in or becomes another user.
var mayGoUnused = []playbook.Key{
	playbook.Notify, playbook.IgnoreErrors, playbook.IgnoreUnreachable, playbook.Poll, playbook.Connection, playbook.RemoteUser, playbook.Port,
	playbook.Become, playbook.BecomeUser, playbook.BecomeMethod, playbook.BecomeFlags, playbook.BecomeExe,
}

// checkUnused fails a turn that has an undefined variable in one of those keywords, since Ansible renders them all before it starts.
func (s *HostTask) checkUnused(t *Prepared) error {
	if s.Task.preview || s.Node.Kind != playbook.Task || s.Node.OpensPlay() {
		return nil
	}
	for _, key := range mayGoUnused {
		if setting := s.Node.Get(key); setting != nil {
			if err := s.undefinedIn(setting.Value, t); err != nil {
				return err
			}
		}
	}
	if _, err := s.Renderer.Quiet().Number(playbook.Throttle, t.Scope.Traced(nil), 0); err != nil && !errors.Is(err, templating.ErrEffect) {
		return err
	}
	if t.Module.Hostless && s.Node.Get(playbook.Environment) != nil {
		quiet := s.Renderer
		quiet.Env = view.Quiet(s.Env)
		if _, err := quiet.Environment(t.Scope.Traced(nil)); IsUndefined(err) {
			return err
		}
	}
	return nil
}

// undefinedIn gives the error, if a value lacks a variable. It runs no lookup that has an effect.
func (s *HostTask) undefinedIn(written any, t *Prepared) error {
	if _, isList := written.([]any); !isList && !templating.IsTemplate(written) {
		return nil
	}
	if _, err := view.Quiet(s.Env).Render(written, t.Scope.Traced(nil)); IsUndefined(err) {
		return err
	}
	return nil
}
