package inventory

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"playhead/templating"
)

// reader is a tree that one source is being added to.
type reader struct {
	*tree
	source   string
	warn     func(string)
	declared bool // it has named a host or a group
}

func (r *reader) group(name string) *group {
	r.declared = true
	return r.tree.group(name)
}

func (r *reader) readList(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		name, port := splitPort(item)
		if strings.Contains(name, "[") { // a list has no ranges
			name, port = item, 0
		}
		if r.hosts[name] == nil {
			h := r.addHost(name, port, r.ungrouped, templating.Pos{})
			h.list = list
		}
	}
	return nil
}

func (r *reader) addHost(name string, port int, g *group, at templating.Pos) *host {
	r.declared = true
	h, added := r.host(name, r.source)
	if added {
		h.vars = templating.NewDict()
		if port != 0 {
			h.vars.SetAt("ansible_port", port, at)
		}
	}
	g.add(h)
	return h
}

// addHosts adds the hosts of a name that may have ranges and a port.
func (r *reader) addHosts(pattern string, g *group, vars *templating.Dict, at templating.Pos) error {
	pattern, port := splitPort(pattern)
	names, err := expandRanges(pattern, maxHosts-len(r.hosts))
	if errors.Is(err, errTooManyHosts) || len(r.hosts)+len(names) > maxHosts {
		// To leave the source out, as for other errors, would run the play on the wrong hosts.
		r.declared = true
		err = cmp.Or(err, errTooManyHosts)
	}
	if err != nil {
		return &templating.Error{Pos: at, Msg: err.Error()}
	}
	for _, name := range names {
		if err := r.setHostVars(r.addHost(name, port, g, at), vars); err != nil {
			return err
		}
	}
	return nil
}

// setHostVars gives the variables to the group of the host's name if there is one, as Ansible does.
func (t *tree) setHostVars(h *host, vars *templating.Dict) error {
	if g := t.groups[h.name]; g != nil {
		return t.setGroupVars(g, vars)
	}
	t.setAll(h.vars, vars)
	return nil
}

func (t *tree) setAll(vars, from *templating.Dict) {
	for name, v := range from.All() {
		if t.merge {
			v = templating.MergeTwo(vars.Value(name), v)
		}
		vars.SetAt(name, v, from.KeyPos(name))
	}
}

// priorityOf converts as Python's int does.
func priorityOf(v any) (int, error) {
	switch v := v.(type) {
	case float64:
		return int(v), nil
	case bool:
		if v {
			return 1, nil
		}
		return 0, nil
	}
	return strconv.Atoi(strings.TrimSpace(templating.Str(v)))
}

func (t *tree) setGroupVars(g *group, from *templating.Dict) error {
	if g.vars == nil {
		g.vars = templating.NewDict()
	}
	t.setAll(g.vars, from)
	const priority = "ansible_group_priority"
	if v, ok := from.Get(priority); ok {
		var err error
		if g.priority, err = priorityOf(v); err != nil {
			return &templating.Error{Pos: from.KeyPos(priority), Msg: priority + " must be an integer"}
		}
		g.vars.Delete(priority)
	}
	return nil
}
