package route

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// This file is about the routes on which no agent can run, so that Ansible's own plugins run each task whole.

func (rt *Route) cannotUse(kind string, given event.Setting, cause error) {
	what := kind + " '" + given.Value + "'"
	placed := &templating.Error{Pos: templating.Pos(given.Pos), Msg: what + " cannot be used: " + cause.Error()}
	rt.fail(&Unusable{What: what, Given: given, Cause: cause, placed: placed})
}

// IsWindowsShell reports whether a value of ansible_shell_type is one of Windows.
func IsWindowsShell(name string) bool {
	return fqcn.Base(name) == "powershell" || fqcn.Base(name) == "cmd"
}

// KnownBecome reports whether playhead has a become method of this name.
func KnownBecome(method string) bool {
	return slices.Contains([]string{"sudo", "su", "doas"}, fqcn.Base(method))
}

func (rt *Route) checkShell() {
	shell := rt.choose(noKeyword, nil, "", "ansible_shell_type")
	if !IsWindowsShell(shell.Value) {
		return
	}
	rt.ByAnsible = cmp.Or(rt.ByAnsible, "its shell is "+shell.Value)
	if !rt.router.Plugins.HasAnsible() {
		rt.cannotUse("the shell", shell, errors.New("it needs Ansible: install ansible-core"))
	}
}

// becomesByPlugin reports whether the become method is a plugin, or is left to one. If so, it works out the rest.
func (rt *Route) becomesByPlugin(scope *vars.Scope) bool {
	method := rt.BecomeMethod.Value
	if method == "" || KnownBecome(method) && !rt.router.Plugins.HasBecome(method) {
		return false
	}
	rt.ByAnsible = cmp.Or(rt.ByAnsible, "its become method is the plugin "+method)
	if err := rt.router.Plugins.CheckBecome(method); err != nil {
		rt.cannotUse("the become method", rt.BecomeMethod, err)
	}
	rt.BecomeUser = rt.choose(playbook.BecomeUser, scope, config.BecomeUser, "ansible_"+fqcn.Base(method)+"_user", "ansible_become_user")
	// The agent cannot become this way, so whatever asks for it is refused, and never done as the login account.
	rt.Endpoint.Become = transport.Become{Method: method, User: rt.BecomeUser.Value, Password: rt.becomePassword(fqcn.Base(method))}
	return true
}

// needsNoAgent are the native modules that work on any POSIX host.
var needsNoAgent = []string{"raw", "script", "synchronize"}

// NoteNoAgent hands this task to Ansible, and the later ones that go to the same account.
func (rt *Route) NoteNoAgent(why string) {
	rt.ByAnsible, rt.LacksAgent = why, true
	rt.router.agentless.Store(rt.Endpoint, why)
}

// ForgetNoAgent lets the next task try the agent again.
func (rt *Route) ForgetNoAgent() { rt.router.agentless.Delete(rt.Endpoint) }

func (rt *Route) recallNoAgent() {
	if why, known := rt.router.agentless.Load(rt.Endpoint); known && !slices.Contains(needsNoAgent, rt.node.Module.Name) {
		rt.ByAnsible, rt.LacksAgent = why.(string), true
	}
}

// Own is the variables of the task's own host.
func (rt *Route) Own() *vars.Scope { return rt.own }

// AnsibleVariables spells a connected route as the variables that Ansible's plugins read, so that flags and keywords
// reach them. A plugin's own variables, such as ansible_winrm_host, still outrank these.
func (rt *Route) AnsibleVariables() (*templating.Dict, error) {
	e := rt.Endpoint
	given := templating.DictOf(
		"ansible_connection", rt.Connection.Value, "ansible_become", rt.Become.Value == "true",
		"ansible_ssh_retries", 0, // which would send a task twice
	)
	set := func(name, value string) {
		if value != "" {
			given.Set(name, value)
		}
	}
	set("ansible_host", rt.Address.Value)
	set("ansible_user", rt.User.Value)
	set("ansible_password", rt.loginPassword())
	set("ansible_private_key_file", cmp.Or(e.KeyFile, rt.variable("", "ansible_private_key_file"), rt.router.Config.Path(config.KeyFile)))
	if port, err := strconv.Atoi(rt.Port.Value); err == nil {
		given.Set("ansible_port", port)
	}
	if rt.Connection.Value == "ssh" {
		given.Set("ansible_ssh_common_args", e.SSHArgs)
		given.Set("ansible_ssh_extra_args", "")
		given.Set("ansible_ssh_timeout", int(e.Timeout.Seconds()))
	}
	if rt.Become.Value == "true" {
		set("ansible_become_method", rt.BecomeMethod.Value)
		if rt.BecomeUser.Name != "" { // otherwise the plugin has a default of its own
			set("ansible_become_user", rt.BecomeUser.Value)
		}
		set("ansible_become_password", e.Become.Password)
		scope := rt.own.Otherwise(rt.Implied)
		set("ansible_become_exe", rt.choose(playbook.BecomeExe, scope, "", "ansible_become_exe").Value)
		set("ansible_become_flags", rt.choose(playbook.BecomeFlags, scope, "", "ansible_become_flags").Value)
	}
	return given, rt.err
}
