package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playhead/runner"
	"playhead/runner/steer"
)

// complete teaches the shells a command's playbooks, and the hosts, tags and tasks in them.
func (s *settings) complete(command *cobra.Command) {
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"yml", "yaml"}, cobra.ShellCompDirectiveFilterFileExt)
	offer := func(flag, separators string, pick func(runner.Vocabulary) []string) {
		// It fails only for a flag that this command does not have.
		_ = command.RegisterFlagCompletionFunc(flag, func(c *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			s.Playbooks = args
			before := typed[:strings.LastIndexAny(typed, separators)+1]
			var words []string
			for _, word := range pick(runner.ReadVocabulary(c.Context(), s.Options)) {
				if word = before + word; strings.HasPrefix(word, typed) && !strings.ContainsAny(word, "\n\t") {
					words = append(words, word)
				}
			}
			return words, cobra.ShellCompDirectiveNoFileComp
		})
	}
	tags := func(v runner.Vocabulary) []string { return v.Tags }
	offer("tags", ",", tags)
	offer("skip-tags", ",", tags)
	offer("limit", ",:!&", func(v runner.Vocabulary) []string { return v.Hosts })
	offer("start-at-task", "", func(v runner.Vocabulary) []string { return v.Tasks })
	offer("break", "", func(v runner.Vocabulary) []string { return slices.Concat(steer.BreakStates, v.Tasks) })
	for flag, words := range map[string]string{"ui": "auto tui plain json", "connection": "ssh local", "become-method": "sudo su doas"} {
		_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(strings.Fields(words), cobra.ShellCompDirectiveNoFileComp))
	}
}
