package route

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/launch"
	"playhead/runner/internal/transport"
	"playhead/templating"
)

// Plugins are the connection plugins of the operator's Ansible.
type Plugins interface {
	// HasConnection reports whether the playbook has its own plugin of this name.
	HasConnection(name string) bool
	// Connection describes a plugin, or says why it cannot be used.
	Connection(name string) (ConnectionPlugin, error)
	// HasBecome and CheckBecome are the same for become plugins.
	HasBecome(name string) bool
	CheckBecome(name string) error
	// HasAnsible reports whether any of them could run.
	HasAnsible() bool
	// Carrier contacts nothing. login has the attributes of Ansible's PlayContext.
	Carrier(plugin string, variables, login *templating.Dict) launch.Shell
}

// ConnectionPlugin is what a plugin says of itself.
type ConnectionPlugin struct {
	Variables []string // that it reads
	POSIX     bool     // it leads to a shell that can start the agent
}

// Unusable is Connect's failure for a plugin that cannot run here.
type Unusable struct {
	What   string // such as "the connection plugin 'winrm'"
	Given  event.Setting
	Cause  error
	placed *templating.Error
}

func (u *Unusable) Error() string { return u.placed.Error() }
func (u *Unusable) Unwrap() error { return u.placed }

var secretName = regexp.MustCompile(`(pass|password|passphrase|token|secret|secret_access_key|api_key)$`)

var jumpOption = regexp.MustCompile(`(?i)proxyjump|proxycommand|(^| )-[JF]`)

// Identity is Place, but tells apart machines that have one address: behind different jump hosts, or through
// different plugins.
func (rt *Route) Identity() string {
	if rt.Endpoint.Carrier != nil {
		return rt.Place() + " by " + rt.Connection.Value
	}
	if args := rt.Endpoint.AllSSHArgs(); jumpOption.MatchString(args) {
		return rt.Place() + " by " + args
	}
	return rt.Place()
}

// carry makes the endpoint of a machine that a connection plugin reaches.
func (rt *Route) carry(port int) {
	plugin := rt.Connection.Value
	described, err := rt.router.Plugins.Connection(plugin)
	if err != nil {
		rt.cannotUse("the connection plugin", rt.Connection, err)
		return
	}
	if !described.POSIX {
		rt.ByAnsible = "the connection " + plugin + " leads to no POSIX shell"
	}
	names := described.Variables
	// As in Ansible, which shows a delegate's address only if it finds the plugin's option by the name written.
	if strings.Contains(plugin, ".") || !slices.Contains(names, "ansible_host") {
		rt.Via = ""
	}
	if rt.env.Memory.Strict() {
		return // the route is only compared
	}
	restore := rt.withoutMemory()
	defer restore()
	variables := templating.NewDict()
	for _, name := range append(slices.Clip(names), "ansible_shell_executable") {
		written, ok := rt.Vars.Lookup(name)
		if !ok {
			continue
		}
		v, err := rt.env.Render(written, rt.Vars)
		if err != nil {
			rt.fail(err)
		} else if v != templating.Omit {
			variables.Set(name, v)
		}
		if text, ok := templating.AsString(v); ok && secretName.MatchString(name) {
			rt.router.Stream.AddPassword(text)
		}
	}
	// Plugins take this for the machine's address, so it must be the delegate's.
	variables.Set("inventory_hostname", rt.Address.Value)

	seconds, _ := strconv.Atoi(rt.variable(config.Timeout, "ansible_timeout"))
	login := templating.DictOf("remote_addr", rt.Address.Value, "timeout", seconds)
	if port != 0 {
		login.Set("port", port)
	}
	for _, given := range [][2]string{
		{"remote_user", rt.User.Value}, {"password", rt.password(rt.router.Password, "ansible_password")},
		{"private_key_file", cmp.Or(rt.variable("", "ansible_private_key_file"), rt.router.Config.Path(config.KeyFile))},
	} {
		if given[1] != "" {
			login.Set(given[0], given[1])
		}
	}
	rt.Endpoint = transport.Endpoint{
		Carrier: rt.router.Plugins.Carrier(plugin, variables, login),
		Address: rt.Address.Value, User: rt.User.Value, Timeout: time.Duration(seconds) * time.Second,
	}
}
