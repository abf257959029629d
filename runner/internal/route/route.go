// Package route decides where a task runs and how to get there. All of delegation is decided here, and a task
// that is not delegated has a route too.
package route

import (
	"cmp"
	"strings"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Router holds what the command line and the configuration say about reaching hosts.
type Router struct {
	Store   *vars.Store
	Config  *config.Config
	Stream  *emit.Stream
	Plugins Plugins

	Password, BecomePassword string

	// Pinned gives the route that a host must take for a task, or nil if the variables decide. It may be nil.
	Pinned func(n *playbook.Node, host string) *Taken

	recorded  [2]sync.Map // by a host's name, its last *event.Route: without facts, and with them
	agentless sync.Map    // transport.Endpoint → why it cannot run the agent
}

// Route is the decision for one task, host and item. event.Route explains the fields that it has too.
type Route struct {
	Host     string
	Delegate event.Setting
	Register string
	FactsTo  string
	RunOnce  bool
	Flow     event.Flow
	*Login

	Target string // the machine's name in the inventory: 127.0.0.1 is localhost
	// Vars is the variables by which the machine is reached: the delegate's, if there is one.
	Vars *vars.Scope

	router *Router
	node   *playbook.Node
	own    *vars.Scope
	env    *templating.Env
	err    error
}

// Login is how a route's machine is reached. It is large, and a task that stays inside playhead needs none, so only Connect
// makes one.
type Login struct {
	Connection, Address, Port, User, Jump event.Setting
	Become, BecomeUser, BecomeMethod      event.Setting

	Endpoint  transport.Endpoint
	Via       string // the delegate's ansible_host, if it differs from its name
	ByAnsible string
	// LacksAgent says that the run has found out the reason in ByAnsible, which the variables do not tell.
	LacksAgent bool
}

// noLogin is shared by the routes that are not connected, and must stay empty.
var noLogin = &Login{}

func (r *Router) newRoute(host string, n *playbook.Node, scope *vars.Scope, env *templating.Env) *Route {
	return &Route{Host: host, Login: noLogin, Target: host, Vars: scope, router: r, node: n, own: scope, env: env}
}

// Decide finds the delegate. chosen is the operator's choice in the debugger, if any. With an error it still
// returns a route, whose delegate is only Written.
func (r *Router) Decide(n *playbook.Node, scope *vars.Scope, env *templating.Env, chosen string) (*Route, error) {
	host := scope.Host().Name
	if r.Pinned != nil {
		if taken := r.Pinned(n, host); taken != nil {
			return r.Again(taken, n, scope, env)
		}
	}
	rt := r.newRoute(host, n, scope, env)
	rt.Register = strings.Join(n.Registers(), ", ")
	if chosen != "" {
		rt.Delegate = event.Setting{Value: chosen, Name: "delegate", Origin: "the debugger"}
	} else if err := rt.delegate(); err != nil {
		return rt, err
	}
	if rt.Delegate.Value == "" {
		return rt, nil
	}
	return rt, rt.useDelegateVars()
}

func (rt *Route) useDelegateVars() error {
	store := rt.router.Store
	rt.Target = store.Canonical(rt.Delegate.Value)
	scope, err := rt.own.Delegate(store.Host(rt.Target))
	rt.Vars = scope.Otherwise(rt.impliedForDelegate)
	return err
}

func (rt *Route) delegate() error {
	s := rt.node.Get(playbook.DelegateTo)
	if s == nil || templating.Str(s.Value) == "" {
		return nil
	}
	rt.Delegate = rt.written(s.Value, s.Key.String(), s.From.Describe(), s.Pos)
	v, err := rt.env.Render(s.Value, rt.own)
	if err != nil {
		return err
	}
	if v == templating.Omit {
		rt.Delegate = event.Setting{}
		return nil
	}
	placed := &templating.Error{Pos: s.Pos}
	switch v.(type) {
	case []any, *templating.Dict:
		placed.Msg, placed.Hint = "delegate_to takes one host, and this gives a "+templating.TypeName(v), "pick one with '| first', or loop over them"
		return placed
	case nil:
	default:
		rt.Delegate.Value = templating.Str(v)
	}
	if strings.TrimSpace(rt.Delegate.Value) == "" {
		rt.Delegate.Value = ""
		placed.Msg, placed.Hint = "delegate_to gives an empty name", "for no delegate, end the expression with '| default(omit, true)'"
		return placed
	}
	return nil
}

func (rt *Route) written(v any, name, origin string, pos templating.Pos) event.Setting {
	s := event.Setting{Name: name, Origin: origin, Pos: rt.router.Stream.Place(pos)}
	if text, ok := v.(*templating.Text); ok && text.IsTemplate() {
		s.Written = text.String()
	}
	return s
}

// Delegated reports whether the task runs on another host than its own.
func (rt *Route) Delegated() bool { return rt.Delegate.Value != "" && rt.Delegate.Value != rt.Host }

// Machine names the host that the task runs on.
func (rt *Route) Machine() string { return cmp.Or(rt.Delegate.Value, rt.Host) }

// Shown is the delegate in a result's line: empty for the host itself, and as written if it could not be rendered.
func (rt *Route) Shown() string {
	if rt.Delegate.Value == "" {
		return rt.Delegate.Written
	}
	if rt.Delegated() {
		return rt.Delegate.Value
	}
	return ""
}

// Place identifies the machine that the route reaches, as far as the controller can tell.
func (rt *Route) Place() string {
	if rt.Endpoint.Local {
		return "local"
	}
	port := rt.Port.Value
	if port == "" {
		port = "22"
	}
	return rt.Address.Value + ":" + port
}

func (rt *Route) described(l *Login) event.Route {
	return event.Route{
		Host: rt.Host, Delegate: rt.Delegate, Register: rt.Register, FactsTo: rt.FactsTo, RunOnce: rt.RunOnce, Flow: rt.Flow,
		Connection: l.Connection, Address: l.Address, Port: l.Port, User: l.User, Jump: l.Jump,
		Become: l.Become, BecomeUser: l.BecomeUser, BecomeMethod: l.BecomeMethod, ByAnsible: l.ByAnsible,
	}
}

var hostlessLogin = &Login{Connection: event.Setting{Value: "none"}}

// Record is the route as events carry it. Most of a host's tasks go the same way, so they share one record, which nobody
// may change.
func (rt *Route) Record() *event.Route {
	login := rt.Login
	if rt.node.Module.Hostless {
		login = hostlessLogin
	}
	record := rt.described(login)
	recorded := &rt.router.recorded[0]
	if record.FactsTo != "" {
		recorded = &rt.router.recorded[1]
	}
	if last, ok := recorded.Load(rt.Host); ok && *last.(*event.Route) == record {
		return last.(*event.Route)
	}
	kept := new(record)
	recorded.Store(rt.Host, kept)
	return kept
}
