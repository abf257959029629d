package action

import (
	"context"

	"playhead/runner/internal/module"
	"playhead/runner/internal/module/spec"
	"playhead/templating"
)

// builders holds the modules whose half on the controller makes one request for the agent, by short name.
var builders = map[string]func(*Task) (request, error){
	"assemble":     assemble,
	"copy":         copyFiles,
	"gather_facts": gatherFacts,
	"package":      anyPackage,
	"synchronize":  synchronize,
	"template":     template,
	"unarchive":    unarchive,
	"uri":          uri,
}

// multiStep holds the modules that talk to their host in several steps, or without the agent. They cannot be probed.
var multiStep = map[string]func(context.Context, *Task) (*templating.Dict, error){
	"fetch":               fetch,
	"raw":                 raw,
	"reboot":              reboot,
	"script":              script,
	"wait_for_connection": waitForConnection,
}

// Has reports whether a module has a half on the controller.
func Has(module string) bool { return builders[module] != nil || multiStep[module] != nil }

// The agent knows nothing of these modules, so they are declared here.
func init() {
	for _, d := range []*spec.Declaration{gatherModule, rawModule, rebootModule, scriptModule, templateModule, waitModule} {
		module.Register(d)
	}
}
