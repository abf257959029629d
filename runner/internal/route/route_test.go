package route

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/vars/varstest"
)

const project = `
-- hosts --
web1 ansible_host=10.0.0.1 ansible_user=www ansible_port=2201 who=app
web2 ansible_host=10.0.0.1 ansible_port=2201 ansible_ssh_common_args='-J gate'
lb1 ansible_host=10.0.0.9 who=haproxy
db1 ansible_become_user=postgres
-- site.yml --
- hosts: all
  remote_user: deploy
  tasks:
    - {name: own, ping: }
    - {name: delegated, ping: , delegate_to: lb1}
    - {name: stranger, ping: , delegate_to: other}
    - {name: controller, ping: , delegate_to: 127.0.0.1}
    - {name: omitted, ping: , delegate_to: "{{ nobody | default(omit) }}"}
    - {name: become keyword, ping: , delegate_to: lb1, become: true, become_user: "{{ who }}"}
    - {name: become variable, ping: , delegate_to: db1, become: true, become_user: app}
    - {name: become oneself, ping: , become: true, become_user: www}
    - {name: list, ping: , delegate_to: "{{ groups.all }}"}
    - {name: empty, ping: , delegate_to: "{{ '' }}"}
    - {name: bad port, ping: , vars: {ansible_port: ssh}}
    - {name: bad method, ping: , become: true, become_method: pbrun}
`

// noPlugins is a playbook without connection or become plugins of its own.
type noPlugins struct{ Plugins }

func (noPlugins) HasConnection(string) bool { return false }
func (noPlugins) HasBecome(string) bool     { return false }
func (noPlugins) CheckBecome(string) error  { return errors.New("there is none") }

func decide(t *testing.T, task, host, chosen string) (*Route, error) {
	p := varstest.Load(t, project)
	router := &Router{Store: p.Store, Config: config.Defaults(), Stream: emit.New("", nil, false), Plugins: noPlugins{}}
	rt, err := router.Decide(p.Task(task), p.Scope(task, host), p.Env, chosen)
	if err != nil {
		return nil, err
	}
	return rt, rt.Connect()
}

func TestWhereATaskRunsAndAsWhom(t *testing.T) {
	for _, c := range []struct{ task, chosen, want string }{
		{task: "own", want: "web1: www@10.0.0.1:2201"},
		{task: "delegated", want: "lb1: deploy@10.0.0.9:22"},
		{task: "stranger", want: "other: deploy@other:22"},
		{task: "controller", want: "localhost: @local"},
		{task: "omitted", want: "web1: www@10.0.0.1:2201"},
		{task: "become keyword", want: "lb1: deploy@10.0.0.9:22 app"},
		{task: "become variable", want: "db1: deploy@db1:22 postgres"},
		{task: "become oneself", want: "web1: www@10.0.0.1:2201"},
		{task: "list", chosen: "lb1", want: "lb1: deploy@10.0.0.9:22"},
	} {
		rt, err := decide(t, c.task, "web1", c.chosen)
		if err != nil {
			t.Fatalf("%s: %v", c.task, err)
		}
		got := fmt.Sprintf("%s: %s@%s %s", rt.Target, rt.Endpoint.User, rt.Place(), rt.Endpoint.Become.User)
		if strings.TrimSpace(got) != c.want {
			t.Errorf("%s gives %q, want %q", c.task, got, c.want)
		}
	}
}

func TestARouteThatLeadsNowhereNamesTheCause(t *testing.T) {
	for task, cause := range map[string]string{
		"list": "takes one host", "empty": "an empty name", "bad port": "not 'ssh'", "bad method": "'pbrun'",
	} {
		if _, err := decide(t, task, "web1", ""); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v", task, err)
		}
	}
}

func TestOneAddressBehindAJumpHostIsAnotherMachine(t *testing.T) {
	near, _ := decide(t, "own", "web1", "")
	far, _ := decide(t, "own", "web2", "")
	if near.Place() != far.Place() || near.Identity() == far.Identity() {
		t.Errorf("%s and %s", near.Identity(), far.Identity())
	}
}

func TestADelegatedRouteKnowsTheWayToItsOwnHost(t *testing.T) {
	rt, _ := decide(t, "delegated", "web1", "")
	own, err := rt.OwnEndpoint()
	if err != nil || own.Address != "10.0.0.1" || own.User != "www" || own.Port != 2201 {
		t.Errorf("got %+v, %v", own, err)
	}
}

func TestOnlyAConnectedRouteHasALoginOfItsOwn(t *testing.T) {
	rt, _ := decide(t, "become keyword", "web1", "")
	if rt.Login == noLogin || *noLogin != (Login{}) {
		t.Errorf("the shared login is %+v", *noLogin)
	}
}

func TestATakenRouteIsGoneByAgain(t *testing.T) {
	first, _ := decide(t, "become keyword", "web1", "")
	taken := first.Taken()
	again, err := first.router.Again(&taken, first.node, first.own, first.env)
	if err != nil || *again.Login != *first.Login || *again.Record() != *first.Record() {
		t.Errorf("it goes by %+v, and went by %+v: %v", again.Login, first.Login, err)
	}
}

func TestAskingForAnImpliedVariableConnectsTheRoute(t *testing.T) {
	connected, _ := decide(t, "delegated", "web1", "")
	for name, want := range map[string]any{"ansible_host": "10.0.0.9", "ansible_user": "deploy", "ansible_connection": "ssh", "ansible_port": nil} {
		rt, _ := connected.router.Decide(connected.node, connected.own, connected.env, "")
		if got, ok := rt.Implied(name); ok != (want != nil) || ok && got != want {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}
