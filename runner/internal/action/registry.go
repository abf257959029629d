package action

import (
	"context"

	"playhead/runner/internal/module"
	"playhead/runner/internal/module/spec"
	"playhead/templating"
)

// builders holds the modules whose half on the controller makes one request for the agent, by short name.
var builders = map[string]func(*Task) (request, error){
	"assemble":     buildWithOptions(assemble),
	"copy":         buildWithOptions(copyFiles),
	"gather_facts": gatherFacts,
	"package":      anyPackage,
	"service":      anyService,
	"synchronize":  buildWithOptions(synchronize),
	"template":     buildWithOptions(template),
	"unarchive":    buildWithOptions(unarchive),
	"uri":          uri,
}

// multiStep holds the modules that talk to their host in several steps, or without the agent. They cannot be probed.
var multiStep = map[string]func(context.Context, *Task) (*templating.Dict, error){
	"fetch":               runWithOptions(fetch),
	"raw":                 runWithOptions(raw),
	"reboot":              runWithOptions(reboot),
	"script":              runWithOptions(script),
	"wait_for_connection": runWithOptions(waitForConnection),
}

// buildWithOptions and runWithOptions read a task's options, and pass them to its module's function.
func buildWithOptions[O any](build func(*Task, *O) (request, error)) func(*Task) (request, error) {
	return func(t *Task) (request, error) {
		o, err := optionsOf[O](t)
		if err != nil {
			return request{}, err
		}
		return build(t, o)
	}
}

func runWithOptions[O any](run func(context.Context, *Task, *O) (*templating.Dict, error)) func(context.Context, *Task) (*templating.Dict, error) {
	return func(ctx context.Context, t *Task) (*templating.Dict, error) {
		if declared, _ := module.Lookup(t.Module); t.Check && !declared.CheckMode {
			return skipped(t.Module + " does not support check mode"), nil
		}
		o, err := optionsOf[O](t)
		if err != nil {
			return nil, err
		}
		return run(ctx, t, o)
	}
}

// Has reports whether a module has a half on the controller.
func Has(module string) bool { return builders[module] != nil || multiStep[module] != nil }

// The agent knows nothing of these modules, so they are declared here.
func init() {
	for _, d := range []*spec.Declaration{gatherModule, rawModule, rebootModule, scriptModule, templateModule, waitModule} {
		module.Register(d)
	}
}
