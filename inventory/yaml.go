package inventory

import (
	"fmt"

	"playhead/templating"
)

func (r *reader) readYAML(groups *templating.Dict) error {
	for name, definition := range groups.All() {
		if _, err := r.yamlGroup(templating.Str(name), definition, groups.KeyPos(name)); err != nil {
			return err
		}
	}
	return nil
}

// yamlGroup returns nil for a definition that it skips.
func (r *reader) yamlGroup(name string, definition any, at templating.Pos) (*group, error) {
	sections, ok := definition.(*templating.Dict)
	if !ok && definition != nil {
		r.warn(fmt.Sprintf("%s: the group '%s' is left out: it must be a dictionary with hosts, children or vars", at, name))
		return nil, nil
	}
	g := r.group(name)
	for key, content := range sections.All() {
		at := sections.KeyPos(key)
		if key != "hosts" && key != "children" && key != "vars" {
			r.warn(fmt.Sprintf("%s: '%v' in the group '%s' is left out: a group has only hosts, children and vars", at, key, name))
			continue
		}
		entries, ok := content.(*templating.Dict)
		if text, isText := templating.AsString(content); isText {
			entries = templating.NewDict()
			entries.SetAt(text, nil, at)
		} else if !ok && content != nil {
			return nil, &templating.Error{
				Pos: at, Msg: fmt.Sprintf("%v of the group '%s' must be a dictionary, not %s", key, name, templating.TypeName(content)),
				Hint: "write each entry as 'name:', without a dash",
			}
		}
		var err error
		switch key {
		case "vars":
			err = r.setGroupVars(g, entries)
		case "hosts":
			err = r.yamlHosts(g, entries)
		default:
			err = r.yamlChildren(g, entries)
		}
		if err != nil {
			return nil, err
		}
	}
	return g, nil
}

func (r *reader) yamlHosts(g *group, entries *templating.Dict) error {
	for key, content := range entries.All() {
		at := entries.KeyPos(key)
		pattern, ok := key.(string)
		if !ok {
			return &templating.Error{Pos: at, Msg: "YAML reads this host's name as a " + templating.TypeName(key), Hint: "quote it"}
		}
		vars, ok := content.(*templating.Dict)
		if !ok && templating.Truth(content) {
			return &templating.Error{Pos: at, Msg: "the variables of '" + pattern + "' must be a dictionary, not " + templating.TypeName(content)}
		}
		if err := r.addHosts(pattern, g, vars, at); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) yamlChildren(g *group, entries *templating.Dict) error {
	for name, definition := range entries.All() {
		child, err := r.yamlGroup(templating.Str(name), definition, entries.KeyPos(name))
		if err != nil {
			return err
		}
		if child == nil {
			continue
		}
		if _, err := g.link(child); err != nil {
			return &templating.Error{Pos: entries.KeyPos(name), Msg: err.Error()}
		}
	}
	return nil
}
