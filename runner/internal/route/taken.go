package route

import (
	"strconv"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Taken is a route that a task has gone by, with all that is needed to go by it again but its passwords.
// It is stored as JSON, so do not change the names.
type Taken struct {
	Route   event.Route `json:"route"`
	Machine string      `json:"machine"` // Route.Identity

	Carried       bool          `json:"carried,omitempty"` // by a connection plugin
	Dir           string        `json:"dir,omitempty"`
	KeyFile       string        `json:"key_file,omitempty"`
	SSHArgs       string        `json:"ssh_args,omitempty"`
	OwnSSHArgs    *string       `json:"own_ssh_args,omitempty"`
	SSHExecutable string        `json:"ssh_executable,omitempty"`
	TrustAnyKey   bool          `json:"trust_any_key,omitempty"`
	Timeout       time.Duration `json:"timeout,omitempty"`

	Becomes     bool   `json:"becomes,omitempty"`
	BecomeExe   string `json:"become_exe,omitempty"`
	BecomeFlags string `json:"become_flags,omitempty"`
}

// Taken describes a route that is connected.
func (rt *Route) Taken() Taken {
	e := rt.Endpoint
	taken := Taken{
		Route: rt.described(rt.Login), Machine: rt.Identity(), Carried: e.Carrier != nil, Dir: e.Dir, KeyFile: e.KeyFile, SSHArgs: e.SSHArgs,
		SSHExecutable: e.SSHExecutable, TrustAnyKey: e.TrustAnyKey, Timeout: e.Timeout,
		Becomes: e.Become.Method != "", BecomeExe: e.Become.Exe, BecomeFlags: e.Become.Flags,
	}
	if e.HasOwnSSHArgs {
		taken.OwnSSHArgs = &e.OwnSSHArgs
	}
	taken.Route.Register = ""
	taken.Route.RunOnce = false
	return taken
}

// Account is the same for routes that lead to one account on one machine.
func (t *Taken) Account() string {
	account := t.Machine + " as " + t.Route.User.Value
	if t.Becomes {
		account += " and " + t.Route.BecomeUser.Value
	}
	return account
}

// Again gives the route that a task has taken, whatever the variables say now. Those supply only its passwords.
func (r *Router) Again(taken *Taken, n *playbook.Node, scope *vars.Scope, env *templating.Env) (*Route, error) {
	was := taken.Route
	rt := r.newRoute(was.Host, n, scope, env)
	rt.Delegate = was.Delegate
	rt.FactsTo = was.FactsTo
	rt.Flow = was.Flow
	rt.Login = &Login{
		Connection: was.Connection, Address: was.Address, Port: was.Port, User: was.User, Jump: was.Jump,
		Become: was.Become, BecomeUser: was.BecomeUser, BecomeMethod: was.BecomeMethod, ByAnsible: was.ByAnsible,
	}
	if was.Delegate.Value != "" {
		if err := rt.useDelegateVars(); err != nil {
			return rt, err
		}
	}
	if rt.Delegated() && was.Address.Name != "" && was.Address.Value != was.Delegate.Value && was.Connection.Value != "local" {
		rt.Via = was.Address.Value
	}

	port, _ := strconv.Atoi(was.Port.Value) // the first connection has checked it
	switch {
	case taken.Carried:
		rt.carry(port)
	case was.Connection.Value == "local":
		rt.Endpoint = transport.Endpoint{Local: true, Dir: taken.Dir}
	default:
		rt.Endpoint = transport.Endpoint{
			Address: was.Address.Value, Port: port, User: was.User.Value, Password: rt.loginPassword(), KeyFile: taken.KeyFile,
			SSHArgs: taken.SSHArgs, SSHExecutable: taken.SSHExecutable, TrustAnyKey: taken.TrustAnyKey, Timeout: taken.Timeout,
		}
		if taken.OwnSSHArgs != nil {
			rt.Endpoint.OwnSSHArgs, rt.Endpoint.HasOwnSSHArgs = *taken.OwnSSHArgs, true
		}
	}
	if method := was.BecomeMethod.Value; taken.Becomes {
		rt.Endpoint.Become = transport.Become{
			Method: method, User: unquoted(was.BecomeUser.Value), Password: rt.becomePassword(method), Exe: taken.BecomeExe, Flags: taken.BecomeFlags,
		}
	}
	return rt, rt.err
}
