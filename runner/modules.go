package runner

import (
	"playhead/runner/internal/module"
)

// Module is what a module declares about itself.
type Module struct {
	Name     string
	FullName string // with its collection
	Aliases  []string
	Summary  string
	Note     string // its limits

	CheckMode, DiffMode bool
	FreeForm            bool // it takes text that is not name=value

	Options []ModuleOption
}

// ModuleOption is one argument of a module.
type ModuleOption struct {
	Name     string
	Aliases  []string
	Type     string
	Default  string
	Choices  []string
	Required bool
	Secret   bool
	Help     string
}

// Modules returns the built-in modules, by name.
func Modules() []Module {
	var all []Module
	for _, s := range module.All() {
		all = append(all, describeModule(s))
	}
	return all
}

// FindModule takes a module's short name, an alias, or either with its collection.
func FindModule(name string) (Module, bool) {
	s, ok := module.Lookup(name)
	if !ok {
		return Module{}, false
	}
	return describeModule(s), true
}

func describeModule(s *module.Spec) Module {
	m := Module{
		Name: s.Name, FullName: s.FullName, Aliases: s.Aliases, Summary: s.Summary, Note: s.Note,
		CheckMode: s.CheckMode, DiffMode: s.DiffMode, FreeForm: s.FreeForm,
	}
	for _, o := range s.Options {
		m.Options = append(m.Options, ModuleOption(o))
	}
	return m
}
