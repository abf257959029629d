package runner

import (
	"context"
	"slices"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Vocabulary is the names that a shell can complete, each list sorted.
type Vocabulary struct {
	Hosts []string // and groups
	Tags  []string
	Tasks []string
}

// ReadVocabulary reads the inventory and the playbooks, and runs nothing. What cannot be read gives no names.
func ReadVocabulary(ctx context.Context, o Options) Vocabulary {
	var v Vocabulary
	o.Plan, o.Interactive, o.Limit, o.Breaks = true, false, "", nil
	o.Tags, o.SkipTags = []string{"all", "never"}, nil
	r, err := newRun(ctx, o)
	if err != nil {
		return v
	}
	go r.work(func() (int, error) {
		for group, members := range r.store.Inventory().Groups().All() {
			v.Hosts = append(v.Hosts, templating.Str(group))
			v.Hosts = append(v.Hosts, playbook.Texts(members)...)
		}
		for _, n := range r.outline.KnownTasks().Nodes {
			if n.Name != nil && !n.Holds() {
				v.Tasks = append(v.Tasks, n.Title())
			}
			v.Tags = append(v.Tags, playbook.Texts(n.Values(playbook.Tags))...)
		}
		return 0, nil
	})
	<-r.ended
	for _, list := range []*[]string{&v.Hosts, &v.Tags, &v.Tasks} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	return v
}
