package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"playhead/runner"
)

// ansibleName is the name under which playhead stands in for Ansible.
const ansibleName = "ansible-playbook"

// ownFlags are the flags of run that ansible-playbook lacks. They cannot be shortened, so that they make none of its own ambiguous.
var ownFlags = []string{"ui", "silence", "break", "commands", "review", "detach", "wait", "record", "no-record", "exclusive", "keep", asAnsibleFlag}

// ansiblesArguments gives the command line that does what ansible-playbook does with these arguments.
func ansiblesArguments(args []string) ([]string, error) {
	run := runCommand()
	run.InitDefaultHelpFlag()
	flags := run.Flags()
	flags.Bool("version", false, "")
	whole := []string{"run", "--ui", "plain", "--" + asAnsibleFlag}
	isValue := false
	for i, arg := range args {
		if arg == "--" && !isValue {
			return append(whole, args[i:]...), nil
		}
		if isValue || !strings.HasPrefix(arg, "--") {
			whole, isValue = append(whole, arg), !isValue && awaitsValue(flags, arg)
			continue
		}
		name, _, hasValue := strings.Cut(arg[2:], "=")
		full, err := completeFlag(flags, name)
		if err != nil {
			return nil, err
		}
		whole = append(whole, "--"+full+arg[2+len(name):])
		flag := flags.Lookup(full)
		isValue = flag != nil && flag.NoOptDefVal == "" && !hasValue
	}
	return whole, nil
}

// awaitsValue reports whether an argument such as -be ends in a flag whose value is the next argument.
func awaitsValue(flags *pflag.FlagSet, arg string) bool {
	letters, isFlag := strings.CutPrefix(arg, "-")
	for i := 0; isFlag && i < len(letters); i++ {
		if flag := flags.ShorthandLookup(letters[i : i+1]); flag != nil && flag.NoOptDefVal == "" {
			return i == len(letters)-1
		}
	}
	return false
}

// completeFlag gives the one flag that begins so. It leaves a name that fits none as it is.
func completeFlag(flags *pflag.FlagSet, start string) (string, error) {
	if flags.Lookup(start) != nil {
		return start, nil
	}
	names := slices.Collect(maps.Keys(aliases))
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	var fitting []string
	for _, name := range names {
		if strings.HasPrefix(name, start) && !slices.Contains(ownFlags, name) {
			fitting = append(fitting, string(usualName(flags, name)))
		}
	}
	slices.Sort(fitting)
	switch fitting = slices.Compact(fitting); len(fitting) {
	case 0:
		return start, nil
	case 1:
		return fitting[0], nil
	}
	return "", fmt.Errorf("--%s may be --%s", start, strings.Join(fitting, " or --"))
}

// printAnsiblesVersion begins as ansible-playbook --version does, since tools take the first number for Ansible's.
func printAnsiblesVersion() {
	core, file := runner.DescribeAnsible()
	program, _ := os.Executable() // it is only shown
	fmt.Printf("%s [core %s]\n  config file = %s\n  executable location = %s\n  playhead version = %s\n",
		ansibleName, core, cmp.Or(file, "None"), program, rootCommand().Version)
}

// leftToAnsible is a command that users may expect, and that only names Ansible's own.
// It does not repeat its arguments, since those of ansible-vault can be a secret.
func leftToAnsible(name string) *cobra.Command {
	return &cobra.Command{
		Use:                name,
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, _ []string) error {
			command.PrintErrf("playhead: there is no '%s' command. Use Ansible's own, ansible-%s: playhead reads the same files.\n", name, name)
			return exitUsage
		},
	}
}
