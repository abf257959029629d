package action

import (
	"strings"

	"playhead/runner/internal/module/facts"
	"playhead/runner/internal/module/spec"
	"playhead/templating"
)

type gatherOptions struct {
	facts.Options
	Parallel bool `opt:"parallel" help:"Has no effect, since setup is the only source of facts."`
}

var gatherModule = spec.Declare[gatherOptions](spec.Spec{
	Name: "gather_facts", Summary: "Gather facts as a play does, with setup.", CheckMode: true,
	Traits: spec.GivesFacts | spec.GathersFacts | spec.TakesPython | spec.OnlyReads,
})

func gatherFacts(t *Task) (request, error) {
	return request{module: "setup", args: t.withPython(t.argsWithout("parallel"))}, nil
}

// anyPackage passes on the operator's choice of package manager. Otherwise the agent looks for
// itself, and either way it takes only a name from its own list.
func anyPackage(t *Task) (request, error) {
	args := t.argsWithout()
	if use := textOf(args, "use"); use == "" || use == "auto" {
		chosen, err := t.Templar.Eval(packageUse, t.Vars)
		if err != nil {
			return request{}, err
		}
		args.Set("use", chosen)
	}
	return request{module: t.Module, args: t.withBackEndDefaults(args)}, nil
}

func (t *Task) withBackEndDefaults(args *templating.Dict) *templating.Dict {
	if t.BackEndDefaults.Len() == 0 {
		return args
	}
	return templating.Merge(args, templating.DictOf("_defaults", t.BackEndDefaults))
}

var packageUse = templating.Trust("ansible_package_use | default('auto', true)", templating.Pos{})

// DiscoversPython reports whether a value of ansible_python_interpreter leaves the choice to the host.
func DiscoversPython(setting string) bool { return setting == "" || strings.HasPrefix(setting, "auto") }

// withPython tells a module which Python the operator has named, if any.
func (t *Task) withPython(args *templating.Dict) *templating.Dict {
	if DiscoversPython(t.Python) {
		return args
	}
	return templating.Merge(args, templating.DictOf("_python", t.Python))
}
