package inventory

import (
	"fmt"
	"slices"
	"strings"

	"playhead/templating"
)

// loadPlugin adds what an inventory plugin lists. Its text comes from outside, so it is data.
func (l *loader) loadPlugin(path, name string) error {
	if l.options.NoPrograms || l.options.Plugin == nil {
		return fatalError{ErrProgram}
	}
	sources := []string{path}
	if strings.Contains(name, "constructed") {
		sources = append(slices.Clone(l.earlier), path)
	}
	output, err := l.options.Plugin(sources)
	if err != nil {
		return fatalError{fmt.Errorf("%s: the inventory plugin '%s' failed: %w", path, name, err)}
	}
	document, err := templating.ParseJSON(output)
	listing, ok := l.decodeMarks(document).(*templating.Dict)
	if err != nil || !ok {
		return fatalError{fmt.Errorf("%s: ansible-inventory did not print a JSON object", path)}
	}
	// The earlier sources are listed too. Their variables stay as they were written, templates and places included.
	meta, _ := member[*templating.Dict](listing, "_meta")
	hostVars, _ := member[*templating.Dict](meta, "hostvars")
	for name, h := range l.hosts {
		vars, _ := member[*templating.Dict](hostVars, name)
		dropKnown(vars, h.vars)
	}
	for _, g := range l.groupOrder {
		sections, _ := member[*templating.Dict](listing, g.name)
		vars, _ := member[*templating.Dict](sections, "vars")
		dropKnown(vars, g.vars)
	}
	return l.apply(path, func(r *reader) error { return r.readListing(listing, nil) })
}

func dropKnown(listed, known *templating.Dict) {
	for name, v := range known.All() {
		if again, ok := listed.Get(name); ok && templating.Equal(v, again) {
			listed.Delete(name)
		}
	}
}
