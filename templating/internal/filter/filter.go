// Package filter owns the built-in filters and tests: Jinja's, ansible.builtin's, json_query and
// the common address filters. Each file holds the table of one family.
//
// They report failure with value.Fail. A result wrapped in value.Data is freshly parsed data.
package filter

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"playhead/templating/internal/python"
)

type (
	call  = python.Call
	table = map[string]*python.Builtin
)

var def = python.Def

var filters, tests func() table

// The tables are assigned here because the tests named filter and test refer back to them.
func init() {
	filters = merged(logicFilters, textFilters, layoutFilters, numberFilters, listFilters, selectFilters, setFilters,
		dictFilters, regexFilters, formatFilters, hashFilters, pathFilters, webFilters, addressFilters)
	tests = merged(typeTests, resultTests, regexTests, pathTests, versionTests, webTests)
}

// merged builds its table at first use, to keep start-up quick.
func merged(families ...func() table) func() table {
	return sync.OnceValue(func() table {
		all := table{}
		for _, family := range families {
			maps.Copy(all, family())
		}
		return all
	})
}

// isBuiltInFrom names what playhead implements of collections other than ansible.builtin.
func isBuiltInFrom(collection, name string) bool {
	switch collection {
	case "community.general":
		return name == "json_query"
	case "ansible.utils", "ansible.netcommon":
		return strings.HasPrefix(name, "ip") || strings.Contains(name, "network") || name == "nthhost"
	}
	return collection == "ansible.builtin" || collection == "ansible.legacy"
}

func find(all table, name string) *python.Builtin {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && isBuiltInFrom(name[:dot], name[dot+1:]) {
		name = name[dot+1:]
	}
	return all[name]
}

// Filter returns a built-in filter by its short or full name, or nil.
func Filter(name string) *python.Builtin { return find(filters(), name) }

// Test returns a built-in test by its short or full name, or nil.
func Test(name string) *python.Builtin { return find(tests(), name) }

// FilterNames lists the built-in filters.
func FilterNames() []string { return slices.Sorted(maps.Keys(filters())) }

// TestNames lists the built-in tests.
func TestNames() []string { return slices.Sorted(maps.Keys(tests())) }

// withAliases gives each built-in its other names, listed as "name other other".
func withAliases(t table, aliases ...string) table {
	for _, line := range aliases {
		names := strings.Fields(line)
		for _, alias := range names[1:] {
			t[alias] = t[names[0]]
		}
	}
	return t
}
