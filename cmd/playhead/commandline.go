package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"playhead/runner"
)

// flagValues is the flags that a command was given, by their long names.
type flagValues map[string][]string

// extraVarsFlag is the long name of -e.
const extraVarsFlag = "extra-vars"

// sessionFlags say how one run is watched, stopped and recorded. They are no part of what it does.
var sessionFlags = []string{"ui", "step", "break", "commands", "detach", "wait", "record", "no-record", "strict", "gather", asAnsibleFlag}

// givenFlags leaves out sessionFlags.
func givenFlags(command *cobra.Command) flagValues {
	given := flagValues{}
	command.Flags().Visit(func(flag *pflag.Flag) {
		list, isList := flag.Value.(pflag.SliceValue)
		switch {
		case slices.Contains(sessionFlags, flag.Name):
		case isList:
			given[flag.Name] = list.GetSlice()
		default:
			given[flag.Name] = []string{flag.Value.String()}
		}
	})
	return given
}

// commandArguments writes a command line as a person would, without the program's name.
func commandArguments(name string, flags flagValues, operands []string) []string {
	args := []string{name}
	command, _, _ := rootCommand().Find(args)
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		for _, value := range flags[flag.Name] {
			args = append(args, flagArguments(flag, value)...)
		}
	})
	if slices.ContainsFunc(operands, func(operand string) bool { return strings.HasPrefix(operand, "-") }) {
		args = append(args, "--")
	}
	return append(args, operands...)
}

func flagArguments(flag *pflag.Flag, value string) []string {
	takesValue := flag.NoOptDefVal == ""
	switch {
	case takesValue && flag.Shorthand != "":
		return []string{"-" + flag.Shorthand, value}
	case takesValue:
		return []string{"--" + flag.Name, value}
	case value == flag.NoOptDefVal:
		return []string{"--" + flag.Name}
	}
	return []string{"--" + flag.Name + "=" + value}
}

// isRepeatedVariable reports whether a variable of the environment is one that `again` sets as it was.
func isRepeatedVariable(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasPrefix(name, "ANSIBLE_") && !runner.IsPassword(name)
}
