package route

import (
	"cmp"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/fqcn"
	"playhead/runner/lib/shlex"
	"playhead/runner/lib/tilde"
	"playhead/templating"
)

const noKeyword playbook.Key = -1

// Connect works out the connection, once. It contacts nothing.
func (rt *Route) Connect() error {
	if rt.Login == noLogin {
		rt.Login = &Login{}
		rt.login()
		rt.checkShell()
		rt.become()
		rt.recallNoAgent()
	}
	return rt.err
}

// Undelegated is the route to the task's own host, as if it had no delegate.
func (rt *Route) Undelegated() (*Route, error) {
	own := rt.router.newRoute(rt.Host, rt.node, rt.own, rt.env)
	return own, own.Connect()
}

// OwnEndpoint is the endpoint of Undelegated.
func (rt *Route) OwnEndpoint() (transport.Endpoint, error) {
	own, err := rt.Undelegated()
	return own.Endpoint, err
}

// choose applies the order that every setting shares: a variable of the machine, of which the first name
// wins; then the keyword, rendered in keywordVars; then the command line or the configuration.
func (rt *Route) choose(key playbook.Key, keywordVars *vars.Scope, otherwise config.Name, variables ...string) event.Setting {
	s := rt.firstGiven(key, keywordVars, otherwise, variables)
	if s.Name != "" && s.Value == "" && slices.Contains(neverEmpty, otherwise) {
		rt.refuse(s, s.Name+" is empty", "give it a value, or for the default end the expression with '| default(omit, true)'")
	}
	return s
}

// neverEmpty are the settings for which an empty value fails the task, as it does in Ansible. For any other, an empty
// value counts like any value: it hides the ones that it outranks.
var neverEmpty = []config.Name{
	config.Connection, config.RemotePort, config.Timeout, config.SSHRetries, config.SSHExecutable, config.Become, config.BecomeMethod, config.Shell,
}

func (rt *Route) firstGiven(key playbook.Key, keywordVars *vars.Scope, otherwise config.Name, variables []string) event.Setting {
	for _, name := range variables {
		if d, ok := rt.Vars.Winner(name); ok {
			if v := rt.render(d.Value, rt.Vars); v != nil && v != templating.Omit {
				s := rt.written(d.Value, name, d.Origin, d.Pos())
				s.Value, s.Owner = templating.Str(v), d.Owner
				return s
			}
		}
	}
	if key == noKeyword {
		return rt.placed(rt.router.Config.Setting(otherwise))
	}
	for k := rt.node.Get(key); k != nil; k = k.Outer {
		switch v := rt.render(k.Value, keywordVars); v {
		case templating.Omit:
		case nil:
			return rt.afterNull(key, otherwise)
		default:
			s := rt.written(k.Value, key.String(), k.From.Describe(), k.Pos)
			s.Value = templating.Str(v)
			return s
		}
	}
	return rt.placed(rt.router.Config.Setting(otherwise))
}

// afterNull is what a null keyword leaves: never an outer keyword, and of those that choose an account not the flag either.
func (rt *Route) afterNull(key playbook.Key, otherwise config.Name) event.Setting {
	switch {
	case key == playbook.Become:
		return event.Setting{}
	case key == playbook.BecomeUser, key == playbook.RemoteUser && !rt.lacksUser():
		return rt.placed(rt.router.Config.WithoutFlag(otherwise))
	}
	return rt.placed(rt.router.Config.Setting(otherwise))
}

func (rt *Route) placed(s event.Setting) event.Setting {
	s.Pos = rt.router.Stream.Place(templating.Pos(s.Pos))
	return s
}

// render gives v's value. An error fails the route, and gives an empty text.
func (rt *Route) render(v any, scope *vars.Scope) any {
	// Ansible hides a loop's item from the delegate's variables, so a default there wins. Where Ansible would fail, the item counts.
	if narrower := scope.WithoutLocals(); scope == rt.Vars && narrower != scope && rt.Delegate.Value != "" {
		if value, err := rt.env.Render(v, narrower); err == nil {
			return value
		}
	}
	value, err := rt.env.Render(v, scope)
	if err != nil {
		rt.fail(err)
		return ""
	}
	return value
}

// defines reports whether the machine has any of these variables, even as null.
func (rt *Route) defines(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, ok := rt.Vars.Winner(name)
		return ok
	})
}

// isBlank reports whether a variable of the machine is missing, or written as null or as an empty text.
func (rt *Route) isBlank(name string) bool {
	d, _ := rt.Vars.Winner(name)
	return d.Value == nil || templating.Str(d.Value) == ""
}

func (rt *Route) fail(err error) {
	if rt.err == nil {
		rt.err = err
	}
}

func (rt *Route) refuse(s event.Setting, msg, hint string) {
	rt.fail(&templating.Error{Pos: templating.Pos(s.Pos), Msg: msg, Hint: hint})
}

func (rt *Route) variable(otherwise config.Name, names ...string) string {
	return rt.choose(noKeyword, nil, otherwise, names...).Value
}

// withoutMemory keeps what lookups answer out of the journal, which holds no login's password, until restore is called.
func (rt *Route) withoutMemory() (restore func()) {
	own := rt.env
	if own.Memory != nil {
		forgetful := *own
		forgetful.Memory = nil
		rt.env = &forgetful
	}
	return func() { rt.env = own }
}

func (rt *Route) password(otherwise string, names ...string) string {
	if rt.env.Memory.Strict() {
		return otherwise // the route is only compared
	}
	restore := rt.withoutMemory()
	defer restore()
	password := otherwise
	if given := rt.choose(noKeyword, nil, "", names...); given.Name != "" {
		password = given.Value
	}
	rt.router.Stream.AddPassword(password)
	return password
}

func (rt *Route) loginPassword() string {
	return rt.password(rt.router.Password, "ansible_ssh_password", "ansible_ssh_pass", "ansible_password")
}

func (rt *Route) becomePassword(method string) string {
	otherwise := cmp.Or(rt.router.BecomePassword, rt.router.Config.Text(config.OfMethod(method, config.BecomePassword)))
	return rt.password(otherwise, "ansible_"+method+"_pass", "ansible_become_pass", "ansible_become_password")
}

// Known reports whether playhead has a connection of this name.
func Known(connection string) bool {
	return slices.Contains([]string{"ssh", "smart", "paramiko", "paramiko_ssh", "local"}, fqcn.Base(connection))
}

func (rt *Route) login() {
	rt.Connection = rt.connection()
	rt.Address = rt.choose(noKeyword, nil, "", "ansible_ssh_host", "ansible_host")
	if rt.Address.Name == "" {
		rt.Address = rt.addressByName()
	}
	if rt.Delegated() && rt.Address.Value != rt.Delegate.Value {
		rt.Via = rt.Address.Value
	}
	rt.User = rt.user()
	rt.Port = rt.port()
	port, err := strconv.Atoi(rt.Port.Value)
	if rt.Port.Value != "" && (err != nil || port < 1 || port > 65535) {
		rt.refuse(rt.Port, rt.Port.Name+" must be a port's number, not '"+rt.Port.Value+"'", "")
	}
	rt.variable(config.Shell, "ansible_shell_executable") // so that a bad one fails every task
	if rt.Connection.Value == "" {
		return
	}
	if !Known(rt.Connection.Value) || rt.router.Plugins.HasConnection(rt.Connection.Value) {
		rt.carry(port)
		return
	}
	if fqcn.Base(rt.Connection.Value) == "local" {
		rt.Via = ""
		rt.Connection.Value = "local"
		rt.Endpoint = transport.Endpoint{Local: true, Dir: rt.node.Play.Dir}
		return
	}
	rt.Connection.Value = "ssh"

	if inline := rt.choose(noKeyword, nil, "", "ansible_ssh_private_key", "ansible_private_key"); inline.Value != "" {
		rt.refuse(inline, inline.Name+" is not supported", "put the key in ssh-agent, or name its file in ansible_private_key_file")
	}
	ownArgs := rt.choose(noKeyword, nil, config.SSHArgs, "ansible_ssh_args")
	rt.noteJump(ownArgs)
	checking, _ := templating.Bool(rt.variable(config.HostKeyChecking, "ansible_ssh_host_key_checking", "ansible_host_key_checking"))
	seconds, _ := strconv.Atoi(rt.variable(config.Timeout, "ansible_ssh_timeout", "ansible_timeout"))
	rt.Endpoint = transport.Endpoint{
		Address: rt.Address.Value, Port: port, User: rt.User.Value,
		Password:      rt.loginPassword(),
		KeyFile:       tilde.Expand(rt.keyFile()),
		SSHArgs:       rt.sshArgs(),
		OwnSSHArgs:    ownArgs.Value,
		HasOwnSSHArgs: ownArgs.Name != "",
		SSHExecutable: rt.variable(config.SSHExecutable, "ansible_ssh_executable"),
		TrustAnyKey:   !checking,
		Timeout:       time.Duration(seconds) * time.Second,
	}
}

func (rt *Route) connection() event.Setting {
	return rt.choose(playbook.Connection, rt.own, config.Connection, "ansible_connection")
}

func (rt *Route) keyFile() string {
	if given := rt.choose(noKeyword, nil, "", "ansible_ssh_private_key_file", "ansible_private_key_file"); given.Name != "" {
		return given.Value
	}
	return rt.router.Config.Path(config.KeyFile)
}

func (rt *Route) user() event.Setting {
	if rt.lacksUser() {
		return rt.choose(playbook.RemoteUser, rt.Vars, config.RemoteUser, "ansible_ssh_user")
	}
	return rt.choose(playbook.RemoteUser, rt.own, config.RemoteUser, "ansible_ssh_user", "ansible_user")
}

// lacksUser reports whether there is a delegate that names no login. Ansible makes remote_user, unrendered, its ansible_user.
func (rt *Route) lacksUser() bool {
	return rt.Delegate.Value != "" && rt.isBlank("ansible_ssh_user") && rt.isBlank("ansible_user")
}

func (rt *Route) port() event.Setting {
	key := playbook.Port
	if rt.Delegate.Value != "" && !rt.defines("ansible_ssh_port", "ansible_port") && rt.router.Config.IsSet(config.RemotePort) {
		key = noKeyword // Ansible makes the configured port the delegate's ansible_port
	}
	s := rt.choose(key, rt.own, config.RemotePort, "ansible_ssh_port", "ansible_port")
	s.Value = strings.TrimSuffix(strings.TrimSpace(s.Value), ".0")
	return s
}

// noteJump records the jump hosts of the first setting that names any.
func (rt *Route) noteJump(args event.Setting) {
	if hosts := transport.JumpHostsIn(args.Value); hosts != "" && rt.Jump.Value == "" {
		rt.Jump = args
		rt.Jump.Value = hosts
	}
}

// addressByName is the address of a machine that has no ansible_host.
func (rt *Route) addressByName() event.Setting {
	if rt.Delegated() && rt.defines("ansible_ssh_host", "ansible_host") {
		return event.Setting{Value: rt.Host, Name: "inventory_hostname", Origin: "the original host"} // the delegate's is null or omitted
	}
	if rt.Delegate.Value == "" {
		if named := rt.choose(noKeyword, nil, "", "inventory_hostname"); named.Value != rt.Host && named.Value != "" {
			return named // a playbook has overridden it
		}
		if vars.IsLoopback(rt.Host) && !rt.router.Store.Inventory().Has(rt.Host) {
			return event.Setting{Value: "127.0.0.1", Origin: "the implicit localhost"}
		}
	}
	return event.Setting{Value: rt.Machine(), Origin: "the host's name"}
}

// sshArgs spells every other setting that ssh has an option for. The first mention of an option wins.
func (rt *Route) sshArgs() string {
	common := rt.choose(noKeyword, nil, config.SSHCommonArgs, "ansible_ssh_common_args")
	extra := rt.choose(noKeyword, nil, config.SSHExtraArgs, "ansible_ssh_extra_args")
	rt.noteJump(common)
	rt.noteJump(extra)
	args := []string{common.Value, extra.Value}
	if retries, _ := strconv.Atoi(rt.variable(config.SSHRetries, "ansible_ssh_retries")); retries > 0 {
		args = append(args, "-o ConnectionAttempts="+strconv.Itoa(retries+1))
	}
	if provider := rt.variable(config.PKCS11, "ansible_ssh_pkcs11_provider"); provider != "" {
		args = append(args, shlex.Join("-o", "PKCS11Provider="+provider))
	}
	if agent := rt.router.Config.Text(config.SSHAgent); agent != "none" && agent != "auto" {
		args = append(args, shlex.Join("-o", `IdentityAgent="`+agent+`"`))
	}
	return strings.TrimSpace(strings.Join(args, " "))
}

var operator = sync.OnceValue(func() string {
	if me, err := user.Current(); err == nil {
		return me.Username
	}
	return os.Getenv("USER")
})

func (rt *Route) become() {
	scope := rt.own.Otherwise(rt.Implied)
	rt.Become = rt.choose(playbook.Become, scope, config.Become, "ansible_become")
	if rt.Become.Name == "" {
		rt.Become = event.Setting{}
		return
	}
	on, isFlag := templating.Bool(rt.Become.Value)
	if !isFlag && rt.Become.Value != "" {
		rt.refuse(rt.Become, rt.Become.Name+" must be true or false, not '"+rt.Become.Value+"'", "")
	}
	rt.Become.Value = strconv.FormatBool(on)
	if !on {
		return
	}
	rt.BecomeMethod = rt.becomeMethod(scope)
	if rt.becomesByPlugin(scope) {
		return
	}
	method := fqcn.Base(rt.BecomeMethod.Value)
	rt.BecomeMethod.Value = method
	own := "ansible_" + method
	rt.BecomeUser = rt.choose(playbook.BecomeUser, scope, config.OfMethod(method, config.BecomeUser), own+"_user", "ansible_become_user")
	login := rt.User.Value
	if rt.Endpoint.Local {
		login = operator()
	}
	if rt.BecomeUser.Value == login && !rt.router.Config.Flag(config.BecomeSameUser) {
		return
	}
	rt.Endpoint.Become = transport.Become{
		Method: method, User: unquoted(rt.BecomeUser.Value),
		Password: rt.becomePassword(method),
		Exe:      rt.choose(playbook.BecomeExe, scope, config.OfMethod(method, config.BecomeExe), own+"_exe", "ansible_become_exe").Value,
		Flags:    rt.choose(playbook.BecomeFlags, scope, config.OfMethod(method, config.BecomeFlags), own+"_flags", "ansible_become_flags").Value,
	}
	if directory := rt.variable(config.SudoDirectory, "ansible_sudo_chdir"); directory != "" && method == "sudo" {
		// sudo's own --chdir would need a rule in sudoers.
		enter := shlex.Join("/bin/sh", "-c", `cd "$0" && exec "$@"`, directory)
		rt.Endpoint.Become.Exe = enter + " " + cmp.Or(rt.Endpoint.Become.Exe, method)
	}
}

func (rt *Route) becomeMethod(scope *vars.Scope) event.Setting {
	if rt.isBlank("ansible_become_method") {
		return rt.choose(playbook.BecomeMethod, scope, config.BecomeMethod)
	}
	return rt.choose(playbook.BecomeMethod, scope, config.BecomeMethod, "ansible_become_method")
}

// unquoted reads an account's name as a word of the shell, to which Ansible hands it: \#1000 is the user id #1000.
func unquoted(account string) string {
	if words, _ := shlex.Split(account); len(words) == 1 {
		return words[0]
	}
	return account
}

// Setting gives another of the machine's variables, or else a setting of the configuration.
func (rt *Route) Setting(otherwise config.Name, variable string) string {
	return rt.variable(otherwise, variable)
}
