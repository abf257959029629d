package eval

import (
	"context"

	"playhead/templating/internal/lookup"
	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
	"playhead/templating/internal/yaml"
)

// Env is what templates may use besides variables.
type Env struct {
	// Context stops a template, with any lookup or plugin that it waits for. The error then wraps the
	// context's. It may be nil.
	Context context.Context
	// SearchPath has the role's directories, the task file's and, last, the playbook's.
	SearchPath []string
	// Action is the task's module as it is written. It decides in which subdirectory first_found looks.
	Action string
	Vault  *vault.Vault
	// Duplicate hears of a key that a YAML dictionary has twice, and may refuse the file. It may be nil.
	Duplicate func(at value.Pos, key string) error
	// Terse skips the "did you mean" search for an undefined name. It is for work whose errors nobody reads.
	Terse bool
	// NoEffects makes the lookups pipe, lines, url and password, and every call of a plugin, fail with ErrEffect.
	NoEffects bool
	// OnEffect is called whenever one of those has run. It may be nil.
	OnEffect func()
	// OnLookup is called before any lookup. It may be nil.
	OnLookup func()
	// OnPitfall hears of each value that is legal, but cannot be what its author meant. It may be nil.
	OnPitfall func(Pitfall)
	// OnEnv hears of each variable that the env lookup reads. It may be nil.
	OnEnv func(name string)
	// Memory may be nil.
	Memory  *Memory
	Plugins Plugins
	// PluginState is what plugins keep for one task on one host. Without it they keep their state for the run.
	PluginState *PluginState
	// Warn receives warnings, including one for each deprecated form. It may be nil.
	Warn func(at value.Pos, msg string)
	// Setting answers the config lookup. It may be nil.
	Setting func(name string) (any, bool)
	// MatchHosts answers the inventory_hostnames lookup. It may be nil.
	MatchHosts func(patterns []string) []string
}

func (e *Env) noteEffect() {
	if e.OnEffect != nil {
		e.OnEffect()
	}
}

// Stopping returns Context, or one that never ends.
func (e *Env) Stopping() context.Context {
	if e.Context == nil {
		return context.Background()
	}
	return e.Context
}

// setting returns nil where there is no configuration.
func (e *Env) setting(name string) (v any) {
	if e.Setting != nil {
		v, _ = e.Setting(name)
	}
	return v
}

// Reader reads YAML as this run does.
func (e *Env) Reader() yaml.Reader { return yaml.Reader{Vault: e.Vault, Duplicate: e.Duplicate} }

// FindFile returns the absolute path of a file or directory, looking in each directory of SearchPath
// for subdir/name and then for name. Its error lists those places, and is fs.ErrNotExist.
func (e *Env) FindFile(subdir, name string) (string, error) {
	return lookup.Find(e.SearchPath, subdir, name)
}
