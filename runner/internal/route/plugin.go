package route

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/internal/config"
	"playhead/runner/internal/launch"
	"playhead/runner/internal/transport"
	"playhead/templating"
)

// Plugins are the connection plugins of the operator's Ansible.
type Plugins interface {
	// HasConnection reports whether the playbook has its own plugin of this name.
	HasConnection(name string) bool
	// ConnectionVariables lists the variables that a plugin reads, or says why it cannot be used.
	ConnectionVariables(plugin string) ([]string, error)
	// Carrier contacts nothing. login has the attributes of Ansible's PlayContext.
	Carrier(plugin string, variables, login *templating.Dict) launch.Shell
}

// Unusable is Connect's failure for a connection plugin that cannot run here.
type Unusable struct {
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
	names, err := rt.router.Plugins.ConnectionVariables(plugin)
	if err != nil {
		rt.fail(&Unusable{Cause: err, placed: &templating.Error{
			Pos: templating.Pos(rt.Connection.Pos), Msg: "the connection plugin '" + plugin + "' cannot be used: " + err.Error(),
		}})
		return
	}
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
