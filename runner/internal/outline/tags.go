package outline

import (
	"slices"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Tags is --tags and --skip-tags.
type Tags struct{ Only, Skip []string }

// want reports whether a task with these tags runs. As in Ansible, no flag matches a tag that YAML reads as a number.
func (t Tags) want(tags []any) bool {
	if len(tags) == 0 {
		tags = []any{"untagged"}
	}
	has := func(tag string) bool {
		return slices.ContainsFunc(tags, func(own any) bool { return templating.Equal(own, tag) })
	}
	tagged := len(tags) > 1 || !has("untagged")
	chosen := has("always") || slices.ContainsFunc(t.Only, has) ||
		!has("never") && (slices.Contains(t.Only, "all") || tagged && slices.Contains(t.Only, "tagged"))
	if slices.Contains(t.Skip, "all") {
		return chosen && has("always") && !slices.Contains(t.Skip, "always")
	}
	return chosen && !slices.ContainsFunc(t.Skip, has) && (!tagged || !slices.Contains(t.Skip, "tagged"))
}

// SkipImplicit reports whether the steps that nobody wrote are left out: the flush at the end of a section, and noting that a role
// is complete. Ansible tags them always, so that --skip-tags always and tagged take them too.
func (t Tags) SkipImplicit() bool { return !t.want([]any{"always"}) }

// tagsOf gives a node's tags, inherited ones too, and reports whether --tags and --skip-tags let it run.
func (p *Play) tagsOf(n *playbook.Node) (names []string, wanted bool, err error) {
	var tags []any
	for _, tag := range n.Values(playbook.Tags) {
		if text, ok := tag.(*templating.Text); ok && text.IsTemplate() {
			if tag, err = p.render(text, n); err != nil {
				return nil, p.Outline.Tags.want(nil), err
			}
		}
		tags = append(tags, playbook.List(tag)...)
	}
	names = playbook.Texts(tags)
	slices.Sort(names)
	return slices.Compact(names), p.Outline.Tags.want(tags), nil
}
