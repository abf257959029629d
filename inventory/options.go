package inventory

import (
	"context"
	"slices"

	"playhead/templating"
)

// Options are the settings of Load. A nil list means Ansible's default.
type Options struct {
	// Context stops the loading, and any script. It may be nil.
	Context context.Context
	Reader  templating.Reader
	// Warn may be nil. It must not call back into the Inventory.
	Warn func(string)
	// Mismatch, if set, hears in Warn's place of a pattern that matches nothing. Match returns its error.
	Mismatch func(message string) error
	// Merge is hash_behaviour=merge, for a variable that the sources themselves set twice.
	Merge bool
	// Python is the interpreter of the implicit localhost. It may be nil.
	Python any

	// Formats are the kinds of source that are read, by the names of Ansible's inventory plugins.
	Formats []string
	// IgnoredEndings and IgnoredPatterns, which are regular expressions, leave files of a directory out.
	IgnoredEndings, IgnoredPatterns []string
	// YAMLEndings are those of inventory files, and VarsEndings those in group_vars and host_vars. A name without
	// an ending always counts.
	YAMLEndings, VarsEndings []string
	// Precedence orders the sources of group variables, the weakest first.
	Precedence []string
	// Strict makes every source that cannot be read an error.
	Strict bool
	// NoPrograms makes a source that is a script or a plugin the error ErrProgram.
	NoPrograms bool
	// QuietScripts drops what a script that succeeds writes on standard error.
	QuietScripts bool
	// SafeNames replaces by an underscore whatever keeps a group's name from being a variable's.
	SafeNames bool

	// Plugin returns what `ansible-inventory --list` prints for some sources, of which the last is a YAML file
	// with a plugin key. If it is nil, such a source is the error ErrProgram.
	Plugin func(sources []string) ([]byte, error)
	// VarsPlugins lists, the weakest first, all that supply variables for the directories of sources and playbooks.
	// If it is nil there are only group_vars and host_vars.
	VarsPlugins func() ([]VarsPlugin, error)
	// Replaces is the inventory that is being read again, if any. As in Ansible, the group_vars and host_vars that it
	// has used stay as they were. It must not be changed afterwards.
	Replaces *Inventory
}

// VarsPlugin supplies the variables of groups and hosts.
type VarsPlugin struct {
	Name string
	// SourcesOnly leaves out the directories of playbooks.
	SourcesOnly bool
	// Read is nil for the reader of group_vars and host_vars. It is called often, and must not call the Inventory.
	Read func(directory string, of Entity) (*templating.Dict, error)
}

// Entity is a host or a group.
type Entity struct {
	Name    string
	IsGroup bool
	Vars    *templating.Dict // what the sources give it
	Groups  []string         // a host's
}

var usualFormats = []string{"host_list", "script", "auto", "yaml", "ini", "toml"}

func (o *Options) fillIn() {
	if o.Context == nil {
		o.Context = context.Background()
	}
	otherwise := func(list *[]string, usual ...string) {
		if *list == nil {
			*list = usual
		}
	}
	otherwise(&o.Formats, usualFormats...)
	otherwise(&o.IgnoredEndings, ".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry")
	otherwise(&o.YAMLEndings, ".yml", ".yaml", ".json")
	otherwise(&o.VarsEndings, ".yml", ".yaml", ".json")
	otherwise(&o.Precedence, "all_inventory", "groups_inventory", "all_plugins_inventory", "all_plugins_play",
		"groups_plugins_inventory", "groups_plugins_play")
	o.YAMLEndings = append([]string{""}, o.YAMLEndings...)
	o.VarsEndings = append([]string{""}, o.VarsEndings...)
}

// reads reports whether a kind of source is enabled.
func (o *Options) reads(format string) bool {
	return slices.Contains(o.Formats, format) || slices.Contains(o.Formats, "ansible.builtin."+format)
}
