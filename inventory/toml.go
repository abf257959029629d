package inventory

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"playhead/templating"
)

// readTOML reads the groups of a TOML inventory, which differ from YAML's only in that children are a list.
func (r *reader) readTOML(text string) error {
	var document map[string]any
	about, err := toml.Decode(text, &document)
	if bad, ok := errors.AsType[toml.ParseError](err); ok {
		return &templating.Error{Pos: templating.Pos{File: r.source, Line: bad.Position.Line, Col: bad.Position.Col}, Msg: bad.Message}
	} else if err != nil {
		return err
	}
	values := tomlValues{at: templating.Pos{File: r.source}, order: map[string]int{}}
	for _, key := range about.Keys() {
		for length := range key {
			if _, met := values.order[key[:length+1].String()]; !met {
				values.order[key[:length+1].String()] = len(values.order)
			}
		}
	}
	groups := values.table(document, nil)
	for _, definition := range groups.All() {
		sections, _ := definition.(*templating.Dict)
		names, _ := member[[]any](sections, "children")
		if names == nil {
			continue
		}
		children := templating.NewDict()
		for _, name := range names {
			children.SetAt(name, nil, values.at)
		}
		sections.SetAt("children", children, values.at)
	}
	return r.readYAML(groups)
}

// tomlValues makes playbook values of the library's, with keys in the order of the file.
type tomlValues struct {
	at    templating.Pos
	order map[string]int
}

func (t tomlValues) table(table map[string]any, path toml.Key) *templating.Dict {
	var keys []toml.Key
	for name := range table {
		keys = append(keys, append(slices.Clip(path), name))
	}
	slices.SortFunc(keys, func(a, b toml.Key) int { return t.order[a.String()] - t.order[b.String()] })
	dict := templating.NewDict()
	for _, key := range keys {
		name := key[len(path)]
		dict.SetAt(name, t.value(table[name], key), t.at)
	}
	return dict
}

func (t tomlValues) value(v any, path toml.Key) any {
	items := []any{}
	switch v := v.(type) {
	case map[string]any:
		return t.table(v, path)
	case []map[string]any:
		for _, table := range v {
			items = append(items, t.table(table, path))
		}
		return items
	case []any:
		for _, item := range v {
			items = append(items, t.value(item, path))
		}
		return items
	case string:
		return templating.Trust(v, t.at)
	case int64:
		return int(v)
	case time.Time:
		// The library tells the kinds of time apart by the names of their zones.
		zone := v.Location().String()
		if zone == "time-local" {
			return v.Format("15:04:05.999999")
		}
		return templating.Date(v, zone == "date-local", !strings.HasSuffix(zone, "-local"))
	}
	return v
}
