package action

import (
	"cmp"
	"strconv"
	"strings"

	"playhead/runner/internal/module"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// InvocationKey is the member of a result that has the module's arguments.
const InvocationKey = "invocation"

const hiddenArgument = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"

// AddInvocation gives the result of a native module its arguments, as one of Ansible's reports them: with each option
// under its main name, and with defaults.
func AddInvocation(result *templating.Dict, name string, args *templating.Dict) {
	declared, isNative := module.Lookup(name)
	if !isNative || result.Value(InvocationKey) != nil {
		return
	}
	all := args.Clone()
	for _, option := range declared.Options {
		given := cmp.Or(args.Value(option.Name), playbook.First(args, option.Aliases...))
		if given != nil && (option.Secret || name == "copy" && option.Name == "content") {
			for _, spelling := range append([]string{option.Name}, option.Aliases...) {
				all.Delete(spelling)
			}
			given = hiddenArgument
		}
		if given == nil && option.Default != "" {
			given = option.Default
		}
		all.Set(option.Name, asDeclared(given, option.Type))
	}
	result.Set(InvocationKey, templating.DictOf("module_args", all))
}

// asDeclared converts text to an option's type, where it can.
func asDeclared(v any, optionType string) any {
	text, isText := templating.AsString(v)
	if !isText {
		return v
	}
	switch optionType {
	case "bool":
		if on, ok := templating.Bool(text); ok {
			return on
		}
	case "int":
		if number, err := strconv.Atoi(text); err == nil {
			return number
		}
	case "list":
		return vars.Strings(strings.Split(text, ","))
	}
	return v
}
