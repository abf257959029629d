package execute_test

import (
	"strings"
	"testing"

	"playhead/runner/internal/execute"
	"playhead/runner/internal/outline/outlinetest"
	"playhead/runner/internal/transport"
	"playhead/templating"
)

func executorOf(t *testing.T, p *outlinetest.Project) *execute.Executor {
	pool := transport.NewPool(transport.Options{})
	t.Cleanup(pool.Close)
	return execute.New(p.Router, p.Life, pool, nil)
}

func TestADigestChangesWithWhatATaskIsGivenAndWithNothingElse(t *testing.T) {
	const project = `
  - {name: one, template: {src: a.j2, dest: /etc/a, mode: "0600"}, vars: {used: 1, unused: 1}, environment: {LANG: C}, become_user: app, become: true}
-- a.j2 --
{{ used }} {# a comment #}
-- host_vars/a.yml --
ansible_host: 192.0.2.1
`
	digest := func(old, now string) string {
		p := outlinetest.Tasks(t, strings.Replace(project, old, now, 1))
		task := p.Task("one", "a")
		call := executorOf(t, p).Build(task, task.Prepare())
		if call.Err != nil {
			t.Fatal(call.Err)
		}
		return call.Digest()
	}
	first := digest("", "")
	for _, c := range []struct {
		old, now string
		differs  bool
	}{
		{"{used: 1", "{used: 2", true}, {"{{ used }}", "{{ used }}!", true}, {"0600", "0644", true}, {"LANG: C", "LANG: de", true},
		{"192.0.2.1", "192.0.2.2", true}, {"become_user: app", "become_user: db", true},
		{"unused: 1", "unused: 2", false}, {"a comment", "another", false}, {"src: a.j2, dest: /etc/a", "dest: /etc/a, src: a.j2", false},
	} {
		if differs := digest(c.old, c.now) != first; differs != c.differs {
			t.Errorf("with %q for %q, the digest differs: %v", c.now, c.old, differs)
		}
	}
}

func TestAModuleThatNeedsNoHostOnlySaysWhatItWouldSet(t *testing.T) {
	p := outlinetest.Tasks(t, ` [{name: one, set_fact: {size: "{{ 6 * 7 }}"}}]`)
	task, x := p.Task("one", "a"), executorOf(t, p)
	o := x.Run(t.Context(), x.Build(task, task.Prepare()))
	if got := task.Effects(o).Vars.Value("size"); !templating.Equal(got, 42) || p.Store.Holders("size") != nil {
		t.Errorf("it gives %v, and these hosts have it already: %v", got, p.Store.Holders("size"))
	}
}

func TestAMissingFileFailsATaskBeforeAnyHostIsContacted(t *testing.T) {
	p := outlinetest.Tasks(t, ` [{name: one, copy: {src: missing, dest: /etc/a}}]`)
	task, x := p.Task("one", "a"), executorOf(t, p)
	if o := x.Run(t.Context(), x.Build(task, task.Prepare())); !o.Verdict.Failed || o.Verdict.Unreachable || !strings.Contains(o.Message(), "remote_src") {
		t.Errorf("it ends as %+v: %s", o.Verdict, o.Message())
	}
}
