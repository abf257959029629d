package route

import (
	"cmp"
	"strconv"

	"playhead/runner/internal/config"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// This file gives values to the connection variables that nobody has set.

// Implied gives the connection variables that a task sees where its own host defines none: those of the machine
// that it runs on.
func (rt *Route) Implied(name string) (any, bool) {
	var text string
	switch name {
	case "ansible_delegated_vars":
		return templating.DictOf(rt.Delegate.Value, rt.Vars), rt.Delegate.Value != ""
	case "ansible_timeout", "ansible_ssh_timeout":
		seconds, err := strconv.Atoi(rt.apart().variable(config.Timeout, "ansible_ssh_timeout", "ansible_timeout"))
		return seconds, err == nil
	case "ansible_pipelining", "ansible_ssh_pipelining":
		return true, true
	case "ansible_module_compression":
		return "ZIP_DEFLATED", true
	case "ansible_shell_executable":
		text = cmp.Or(rt.apart().variable(config.Shell, name), "/bin/sh")
	case "ansible_ssh_common_args", "ansible_ssh_extra_args", "ansible_ssh_executable", "ansible_shell_type", "ansible_network_os":
		text = rt.apart().variable("", name)
	case "ansible_private_key_file", "ansible_ssh_private_key_file":
		text = rt.apart().keyFile()
	case "ansible_password", "ansible_ssh_pass":
		return rt.impliedPassword()
	case "ansible_host", "ansible_ssh_host":
		text = rt.loginOrNone().Address.Value
	case "ansible_user", "ansible_ssh_user":
		text = rt.loginOrNone().User.Value
	case "ansible_connection":
		text = rt.apart().impliedConnection()
	case "ansible_port", "ansible_ssh_port":
		port := rt.loginOrNone().Port
		number, err := strconv.Atoi(port.Value)
		return number, err == nil && port.Name != playbook.Port.String()
	}
	return text, text != ""
}

// ImpliedInAction is Implied for what a module renders itself, such as a template's file. Ansible has set up the connection by
// then, and so knows more than it did for the task's arguments.
func (rt *Route) ImpliedInAction(name string) (any, bool) {
	if value, ok := rt.Implied(name); ok {
		return value, true
	}
	switch name {
	case "ansible_port":
		number, err := strconv.Atoi(rt.loginOrNone().Port.Value)
		return number, err == nil && !rt.Endpoint.Local
	case "ansible_shell_type":
		return "sh", true
	}
	return nil, false
}

// apart is a copy of the route, whose errors do not fail the task.
func (rt *Route) apart() *Route { return new(*rt) }

// loginOrNone connects the route, and gives an empty login if that fails.
func (rt *Route) loginOrNone() *Login {
	if rt.Connect() != nil {
		return noLogin
	}
	return rt.Login
}

// impliedPassword reads the variable as a template would. Unlike loginPassword, it gives the same when a run is resumed.
func (rt *Route) impliedPassword() (any, bool) {
	for _, name := range []string{"ansible_ssh_pass", "ansible_password"} {
		if rt.defines(name) {
			return rt.Vars.Lookup(name)
		}
	}
	return rt.router.Password, rt.router.Password != ""
}

// impliedConnection is the connection as written. As in Ansible, a task that `connection: local` keeps from its delegate
// is not told so.
func (rt *Route) impliedConnection() string {
	given := rt.connection().Value
	bothLocal := vars.IsLoopback(rt.Host) && vars.IsLoopback(rt.Delegate.Value)
	if given == "local" && rt.Delegate.Value != "" && !rt.defines("ansible_connection") && !bothLocal {
		return rt.router.Config.WithoutFlag(config.Connection).Value
	}
	return given
}

// impliedForDelegate gives the three variables that Ansible adds to a delegate's, which the others may read.
func (rt *Route) impliedForDelegate(name string) (any, bool) {
	switch {
	case name == "ansible_host" && !rt.defines("ansible_ssh_host"):
		return rt.Delegate.Value, true
	case name == "ansible_port" && !rt.defines("ansible_ssh_port"):
		if rt.router.Config.IsSet(config.RemotePort) {
			return rt.router.Config.Number(config.RemotePort), true
		}
		return nil, true
	case name == "ansible_user" && rt.lacksUser():
		if k := rt.node.Get(playbook.RemoteUser); k != nil && k.Value != nil {
			return k.Value, true
		}
		if rt.router.Config.IsSet(config.RemoteUser) {
			return rt.router.Config.Text(config.RemoteUser), true
		}
		return nil, true
	}
	return nil, false
}
