package turn

import (
	"fmt"
	"slices"
	"strings"

	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// This file names causes that lie elsewhere than where the error shows. Each function gives "" if it has none.

func (s *HostTask) where(pos templating.Pos) string {
	at := s.stream().Place(pos)
	return fmt.Sprintf("%s:%d", at.File, at.Line)
}

// aboutModule explains a module's own complaint.
func (s *HostTask) aboutModule(o *Outcome) string {
	if o.Turn.Hidden || IsUndefined(o.Err) {
		return ""
	}
	message := o.Message()
	if strings.Contains(strings.ToLower(message), "unsupported parameter") || strings.Contains(message, "no option") {
		return s.Node.StrayKeyword(message)
	}
	if content, given := o.Turn.Args.Get("content"); given && content == nil && strings.Contains(message, "content) is required") {
		return "content is there, but its value is None, as that of a template which prints nothing is; for an empty file, add | default('', true)"
	}
	if o.Turn.Module.Name != "async_status" || !strings.Contains(message, "could not find job") {
		return ""
	}
	job := o.Turn.Args.Value("jid")
	started := s.Host.Vars.Registered(func(v any) bool {
		result, _ := v.(*templating.Dict)
		return templating.Equal(result.Value("ansible_job_id"), job) && !templating.Truth(result.Value("failed"))
	})
	hint := "a job is found only on the machine, and by the account, that started it: use the delegate_to, become and remote_user of that task"
	if started != nil {
		hint += ", at " + s.where(started.Pos)
	}
	return hint
}

func (s *HostTask) skippedResult(owner *vars.Scope, name string) string {
	d, _ := owner.Traced(nil).Winner(name)
	if result, ok := d.Value.(*templating.Dict); !ok || d.Level != vars.Learned || result.Value("skipped") != true {
		return ""
	}
	return fmt.Sprintf("'%s' was registered by the task at %s, which was skipped; a skipped task replaces an earlier result too", name, s.where(d.Pos()))
}

// skippedByStartAt finds a task before the one that --start-at-task names which would have defined a variable.
func (s *HostTask) skippedByStartAt(name string) string {
	whole := s.Task.Play().Outline
	if whole.StartAt == "" {
		return ""
	}
	for _, n := range whole.KnownTasks().Nodes {
		if n.Pos == s.Node.Pos {
			break
		}
		_, sets := n.Args.Get(name)
		if slices.Contains(n.Registers(), name) || sets && Traits(n.Module).Has(spec.SetsNamedVariables) {
			return fmt.Sprintf("'%s' comes from the task '%s' at %s, which --start-at-task skipped", name, n.Title(), s.where(n.Pos))
		}
	}
	return ""
}

func (s *HostTask) unread(owner *vars.Scope, name string) string {
	if owner.Host() == nil {
		return ""
	}
	return s.preparer().store.Inventory().Unread(owner.Host().Name, name)
}
