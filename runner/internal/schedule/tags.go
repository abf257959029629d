package schedule

import (
	"slices"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// tags gives a node's tags, inherited ones too.
func (p *play) tags(n *playbook.Node) ([]string, error) {
	var tags []string
	for _, tag := range n.Values(playbook.Tags) {
		if text, ok := tag.(*templating.Text); ok && text.IsTemplate() {
			scope, err := p.scopeAt(n)
			if err == nil {
				tag, err = p.envOf(n).Render(text, scope)
			}
			if err != nil {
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

// wanted applies --tags and --skip-tags.
func (r *Run) wanted(tags []string) bool {
	tagged := len(tags) > 0
	if !tagged {
		tags = []string{"untagged"}
	}
	has := func(tag string) bool { return slices.Contains(tags, tag) }
	chosen := has("always") || slices.ContainsFunc(r.Tags, has) ||
		!has("never") && (slices.Contains(r.Tags, "all") || tagged && slices.Contains(r.Tags, "tagged"))
	if slices.Contains(r.SkipTags, "all") {
		return chosen && has("always") && !slices.Contains(r.SkipTags, "always")
	}
	return chosen && !slices.ContainsFunc(r.SkipTags, has) && (!tagged || !slices.Contains(r.SkipTags, "tagged"))
}
