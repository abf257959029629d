package outline

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Listing chooses what List prints.
type Listing struct{ Hosts, Tasks, Tags bool }

// List writes what --list-hosts, --list-tasks and --list-tags print. With none of them it names the playbooks.
func (o *Outline) List(out io.Writer, what Listing) error {
	for i, plays := range o.Plays() {
		fmt.Fprintf(out, "\nplaybook: %s\n", o.Playbooks[i].Path)
		for number, e := range plays {
			play, err := o.Open(e)
			if err == nil && what != (Listing{}) {
				err = play.print(out, number+1, what)
			}
			if err != nil {
				return lifetime.Unreadable(err)
			}
		}
	}
	return nil
}

func (p *Play) print(out io.Writer, number int, what Listing) error {
	if err := p.Decide(); err != nil {
		return err
	}
	all, _, err := p.tagsOf(p.Written.Root)
	fmt.Fprintf(out, "\n  play #%d (%s): %s\tTAGS: [%s]\n", number, strings.Join(p.Patterns, ","), p.Name, strings.Join(all, ","))
	if what.Hosts {
		fmt.Fprintf(out, "    pattern: %s\n    hosts (%d):\n", templating.Repr(vars.Strings(p.Patterns)), len(p.Hosts))
		for _, h := range p.Hosts {
			fmt.Fprintf(out, "      %s\n", h.Name)
		}
	}
	if what.Tasks {
		fmt.Fprintln(out, "    tasks:")
	}
	for _, n := range listed(p.Written.Nodes()) {
		tags, wanted, tagErr := p.tagsOf(n)
		err = cmp.Or(err, tagErr)
		if !wanted {
			continue
		}
		all = append(all, tags...)
		name := n.Action
		if n.Name != nil {
			name = n.Qualify(n.Title())
		}
		if what.Tasks {
			fmt.Fprintf(out, "      %s\tTAGS: [%s]\n", name, strings.Join(tags, ", "))
		}
	}
	if what.Tags {
		slices.Sort(all)
		fmt.Fprintf(out, "      TASK TAGS: [%s]\n", strings.Join(slices.Compact(all), ", "))
	}
	return err
}

// listed gives the tasks that Ansible lists, which leaves out rescue and always.
func listed(nodes []*playbook.Node) []*playbook.Node {
	var tasks []*playbook.Node
	for _, n := range nodes {
		if n.Holds() {
			tasks = append(tasks, listed(n.Tasks)...)
		} else if n.Kind != playbook.Flush {
			tasks = append(tasks, n)
		}
	}
	return tasks
}
