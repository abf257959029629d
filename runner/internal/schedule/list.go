package schedule

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// List writes what --list-hosts, --list-tasks and --list-tags print. With none of them it names the playbooks.
func (r *Run) List(out io.Writer, hosts, tasks, tags bool) error {
	for _, book := range r.Playbooks {
		fmt.Fprintf(out, "\nplaybook: %s\n", book.Path)
		for i, written := range book.Plays {
			p, err := r.newPlay(book, written)
			if err == nil && (hosts || tasks || tags) {
				err = p.list(out, i+1, hosts, tasks, tags)
			}
			if err != nil {
				return Unreadable(err)
			}
		}
	}
	return nil
}

func (p *play) list(out io.Writer, number int, withHosts, withTasks, withTags bool) error {
	if err := p.decide(); err != nil {
		return err
	}
	all, err := p.tags(p.written.Root)
	fmt.Fprintf(out, "\n  play #%d (%s): %s\tTAGS: [%s]\n", number, strings.Join(p.patterns, ","), p.name, strings.Join(all, ","))
	if withHosts {
		var patterns []any
		for _, pattern := range p.patterns {
			patterns = append(patterns, pattern)
		}
		fmt.Fprintf(out, "    pattern: %s\n    hosts (%d):\n", templating.Repr(patterns), len(p.hosts))
		for _, h := range p.hosts {
			fmt.Fprintf(out, "      %s\n", h.name)
		}
	}
	if withTasks {
		fmt.Fprintln(out, "    tasks:")
	}
	var visit func(nodes []*playbook.Node)
	visit = func(nodes []*playbook.Node) {
		for _, n := range nodes {
			if visit(n.Tasks); n.Holds() || n.Kind == playbook.Flush {
				continue
			}
			tags, tagErr := p.tags(n)
			if err = first(err, tagErr); !p.wanted(tags) {
				continue
			}
			name := n.Action
			if n.Name != nil {
				name = n.Qualify(n.Title())
			}
			if all = append(all, tags...); withTasks {
				fmt.Fprintf(out, "      %s\tTAGS: [%s]\n", name, strings.Join(tags, ", "))
			}
		}
	}
	visit(p.written.Nodes())
	if slices.Sort(all); withTags {
		fmt.Fprintf(out, "      TASK TAGS: [%s]\n", strings.Join(slices.Compact(all), ", "))
	}
	return err
}
