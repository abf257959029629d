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

// These say which back end a machine's variables and facts name for package and for service.
var (
	packageBackEnd = templating.Trust("ansible_package_use | default(ansible_facts.pkg_mgr, true) | default('auto', true)", templating.Pos{})
	serviceBackEnd = templating.Trust("ansible_facts.service_mgr | default('auto', true)", templating.Pos{})
)

func anyPackage(t *Task) (request, error) { return t.withBackEnd(packageBackEnd) }

func anyService(t *Task) (request, error) { return t.withBackEnd(serviceBackEnd) }

// withBackEnd fills in a missing `use` from an expression. If that gives "auto" the agent looks for
// itself, and either way it takes only a name from its own list.
func (t *Task) withBackEnd(expression *templating.Text) (request, error) {
	args := t.argsWithout()
	if use := textOf(args, "use"); use == "" || use == "auto" {
		chosen, err := t.Templar.Eval(expression, t.MachineVars)
		if err != nil {
			return request{}, err
		}
		args.Set("use", chosen)
	}
	if t.BackEndDefaults.Len() > 0 {
		args.Set("_defaults", t.BackEndDefaults)
	}
	return request{module: t.Module, args: args}, nil
}

// DiscoversPython reports whether a value of ansible_python_interpreter leaves the choice to the host.
func DiscoversPython(setting string) bool { return setting == "" || strings.HasPrefix(setting, "auto") }

// withPython tells a module which Python the operator has named, if any.
func (t *Task) withPython(args *templating.Dict) *templating.Dict {
	if DiscoversPython(t.Python) {
		return args
	}
	return templating.Merge(args, templating.DictOf("_python", t.Python))
}
