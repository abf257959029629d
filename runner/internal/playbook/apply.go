package playbook

import (
	"slices"

	"playhead/templating"
)

// applied gives an include's apply, with its templates as they were rendered for the include. Ansible leaves those of a
// looped include_tasks to each included task, and so does a look ahead that could not render them.
func (n *Node) applied(args *templating.Dict) *templating.Dict {
	written, _ := n.Args.Value("apply").(*templating.Dict)
	rendered, ok := args.Value("apply").(*templating.Dict)
	if written == nil || !ok || n.Kind == IncludeTasks && n.Loop != nil {
		return written
	}
	return withRendered(written, rendered).(*templating.Dict)
}

// withRendered replaces the templates in a value. The rest stays as it is written, so that a condition is still trusted.
func withRendered(written, rendered any) any {
	switch written := written.(type) {
	case *templating.Dict:
		values, _ := rendered.(*templating.Dict)
		merged := templating.NewDict()
		for key, value := range written.All() {
			if v, kept := values.Get(key); kept {
				merged.SetAt(key, withRendered(value, v), written.KeyPos(key))
			}
		}
		return merged
	case []any:
		merged := slices.Clone(List(rendered))
		if len(merged) == len(written) { // omit may have taken some out
			for i := range merged {
				merged[i] = withRendered(written[i], merged[i])
			}
		}
		return merged
	}
	if templating.IsTemplate(written) {
		return rendered
	}
	return written
}
