package action

import (
	"playhead/runner/internal/module"
	"playhead/runner/internal/module/spec"
)

// actions holds the modules that have a half on the controller, by short name.
var actions = map[string]action{
	"assemble":            assemble,
	"copy":                copyFiles,
	"fetch":               fetch,
	"gather_facts":        gatherFacts,
	"package":             anyPackage,
	"reboot":              reboot,
	"unarchive":           unarchive,
	"uri":                 uri,
	"wait_for_connection": waitForConnection,
	"raw":                 raw,
	"script":              script,
	"synchronize":         synchronize,
	"template":            template,
}

// The agent knows nothing of these modules, so they are declared here.
func init() {
	for _, d := range []*spec.Declaration{gatherModule, rawModule, rebootModule, scriptModule, templateModule, waitModule} {
		module.Register(d)
	}
}
