package event

// Route says where a task runs for one host and item, and why. The runner acts on this same record.
type Route struct {
	Host string `json:"host"` // whose task it is, and whose variables it uses

	// Delegate is set if delegate_to applies. Value may name Host itself.
	Delegate Setting `json:"delegate,omitzero"`

	// Connection is "ssh", "local", or "none" for a module that never leaves playhead, such as debug.
	Connection   Setting `json:"connection"`
	Address      Setting `json:"address,omitzero"`
	Port         Setting `json:"port,omitzero"`
	User         Setting `json:"user,omitzero"`
	Jump         Setting `json:"jump,omitzero"`   // the jump hosts that ssh's arguments name, with commas
	Become       Setting `json:"become,omitzero"` // "true" or "false", if anything sets it
	BecomeUser   Setting `json:"become_user,omitzero"`
	BecomeMethod Setting `json:"become_method,omitzero"`

	// ByAnsible says why Ansible's own plugins run the whole task, if they do.
	ByAnsible string `json:"by_ansible,omitempty"`

	Register string `json:"register,omitempty"` // the variable, which is always set on Host
	FactsTo  string `json:"facts_to,omitempty"` // the host that receives facts, if the module gives any
	RunOnce  bool   `json:"run_once,omitempty"`
	Flow     Flow   `json:"flow,omitempty"`
}

// Machine names the host that the task runs on.
func (r *Route) Machine() string {
	if r.Delegate.Value != "" {
		return r.Delegate.Value
	}
	return r.Host
}

// Setting is one decision of a route, with its source.
type Setting struct {
	Value   string `json:"value"`
	Written string `json:"written,omitempty"` // the template, if Value came from one
	Name    string `json:"name,omitempty"`    // the variable, keyword or flag
	Owner   string `json:"owner,omitempty"`   // the host whose variable it is
	Origin  string `json:"origin,omitempty"`  // such as "group web", "the play", "apply" or "the default"
	Pos     Pos    `json:"pos,omitzero"`
}

// Flow is the direction in which synchronize moves files.
type Flow string

// Without a delegate, the other end is the controller.
const (
	ToHost   Flow = "push" // from the delegate to the host
	FromHost Flow = "pull"
)

// Arrow foresees that some hosts will delegate a task.
type Arrow struct {
	Hosts    []string `json:"hosts"`
	Delegate string   `json:"delegate,omitempty"` // empty if it depends on a run-time value
	Written  string   `json:"written,omitempty"`  // the expression, if it does
	Maybe    bool     `json:"maybe,omitempty"`    // whether the task runs at all depends on a run-time value
	Facts    bool     `json:"facts,omitempty"`    // facts land on the delegate
	Flow     Flow     `json:"flow,omitempty"`
	Always   bool     `json:"always,omitempty"` // the hosts of later batches will go there too
}
