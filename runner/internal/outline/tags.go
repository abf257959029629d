package outline

import (
	"slices"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Tags is --tags and --skip-tags.
type Tags struct{ Only, Skip []string }

// Want reports whether a task with these tags runs.
func (t Tags) Want(tags []string) bool {
	tagged := len(tags) > 0
	if !tagged {
		tags = []string{"untagged"}
	}
	has := func(tag string) bool { return slices.Contains(tags, tag) }
	chosen := has("always") || slices.ContainsFunc(t.Only, has) ||
		!has("never") && (slices.Contains(t.Only, "all") || tagged && slices.Contains(t.Only, "tagged"))
	if slices.Contains(t.Skip, "all") {
		return chosen && has("always") && !slices.Contains(t.Skip, "always")
	}
	return chosen && !slices.ContainsFunc(t.Skip, has) && (!tagged || !slices.Contains(t.Skip, "tagged"))
}

// TagsOf gives a node's tags, inherited ones too.
func (p *Play) TagsOf(n *playbook.Node) ([]string, error) {
	var tags []string
	for _, tag := range n.Values(playbook.Tags) {
		if text, ok := tag.(*templating.Text); ok && text.IsTemplate() {
			var err error
			if tag, err = p.render(text, n); err != nil {
				return nil, err
			}
		}
		for _, one := range playbook.List(tag) {
			tags = append(tags, templating.Str(one))
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags), nil
}
