package runner

import "playhead/runner/internal/module"

// Module is what a module declares about itself. Do not change it.
type Module = *module.Spec

// ModuleOption is one argument of a module.
type ModuleOption = module.Option

// Modules returns the built-in modules, by name.
func Modules() []Module { return module.All() }

// FindModule takes a module's short name, an alias, or either with its collection.
func FindModule(name string) (Module, bool) { return module.Lookup(name) }
