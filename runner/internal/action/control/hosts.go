package control

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"playhead/inventory"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Join is a change to the inventory: add_host's if Group is empty, and otherwise group_by's.
type Join struct {
	Host   string
	Group  string
	Groups []string // the host's, or the group's parents
	Vars   *templating.Dict
}

// Apply makes the change. Making it again changes nothing.
func (j *Join) Apply(inv *inventory.Inventory) {
	if j.Group == "" {
		inv.AddHost(j.Host, j.Groups, j.Vars)
		return
	}
	inv.AddToGroup(j.Host, j.Group, j.Groups)
}

// Changes reports whether Apply would change anything.
func (j *Join) Changes(inv *inventory.Inventory) bool {
	if j.Group == "" {
		return inv.AddHostChanges(j.Host, j.Groups, j.Vars)
	}
	return inv.AddToGroupChanges(j.Host, j.Group, j.Groups)
}

type addHostOptions struct {
	Name   string   `opt:"name|host|hostname,required" help:"The host, with a port after a colon if it needs one."`
	Groups []string `opt:"groups|group|groupname" help:"The groups to put it in."`
}

// These are the spellings of add_host's two options, the one that wins first.
var (
	hostKeys  = []string{"name", "hostname", "host"}
	groupKeys = []string{"groupname", "groups", "group"}
)

var withPort = regexp.MustCompile(`^(?:\[(.+)\]|([^:]+)):(\d+)$`)

func addHost(c *Call) (Outcome, error) {
	given := AddedHost(c.Args, "")
	if given == "" {
		return Outcome{}, errors.New("add_host needs a name")
	}
	if err := checkInventoryName("the host's name", playbook.First(c.Args, hostKeys...)); err != nil {
		return Outcome{}, err
	}
	for _, group := range playbook.List(playbook.First(c.Args, groupKeys...)) {
		if err := checkInventoryName("a group", group); err != nil {
			return Outcome{}, err
		}
	}
	name, own := given, c.Args.Clone()
	if parts := withPort.FindStringSubmatch(name); parts != nil {
		port, _ := strconv.Atoi(parts[3])
		name = parts[1] + parts[2]
		own.Set("ansible_ssh_port", port)
	}
	groups := AddedGroups(c.Args)
	for _, key := range []string{"name", "hostname", "groupname", "groups"} {
		own.Delete(key)
	}
	if err := checkNames(own); err != nil {
		return Outcome{}, err
	}
	added := templating.DictOf("host_name", name, "groups", vars.Strings(groups), "host_vars", own)
	join := &Join{Host: name, Groups: groups, Vars: own}
	return Outcome{Result: templating.DictOf("changed", join.Changes(c.Inventory), "add_host", added), Join: join}, nil
}

type groupByOptions struct {
	Key     string   `opt:"key,required" help:"The group. Spaces become hyphens."`
	Parents []string `opt:"parents" help:"The groups that hold it."`
}

func groupBy(_ context.Context, c *Call, o *groupByOptions) (Outcome, error) {
	givenParents := []any{"all"}
	if o.Parents != nil {
		givenParents = playbook.List(c.Args.Value("parents")) // a comma in a text separates nothing
	}
	var names []string
	for _, name := range append([]any{c.Args.Value("key")}, givenParents...) {
		if err := checkInventoryName("a group", name); err != nil {
			return Outcome{}, err
		}
		names = append(names, strings.ReplaceAll(templating.Str(name), " ", "-"))
	}
	if slices.Contains(names, "") {
		return Outcome{}, errors.New("a group's name is empty")
	}
	group, parents := names[0], names[1:]
	join := &Join{Host: c.Host, Group: group, Groups: parents}
	return Outcome{
		Result: templating.DictOf("changed", join.Changes(c.Inventory), "add_group", group, "parent_groups", vars.Strings(parents)),
		Join:   join,
	}, nil
}

// checkInventoryName refuses a value that only its Python spelling would make a name.
func checkInventoryName(what string, name any) error {
	switch name.(type) {
	case nil, []any, *templating.Dict:
		return errors.New(what + " must be text, not " + templating.Repr(name))
	}
	return nil
}

// AddedHost gives the name in the arguments of add_host, or otherwise.
func AddedHost(args *templating.Dict, otherwise string) string {
	if given := playbook.First(args, hostKeys...); given != nil {
		return templating.Str(given)
	}
	return otherwise
}

// AddedGroups gives the groups in the arguments of add_host.
func AddedGroups(args *templating.Dict) []string {
	return playbook.SplitCommas(playbook.Texts(playbook.First(args, groupKeys...)))
}
