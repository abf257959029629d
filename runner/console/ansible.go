package console

import (
	"regexp"
	"strings"
)

// The `debugger:` keyword brings the users of Ansible's debugger here, so its lines are rewritten as ours.
var ansibleLines = []struct {
	theirs *regexp.Regexp
	ours   string
}{
	{regexp.MustCompile(`^redo$`), "retry"},
	{regexp.MustCompile(`^(u|update_task)$`), "reload"},
	{regexp.MustCompile(`^h$`), "help"},
	{regexp.MustCompile(`^pprint\s`), "print "},
	{regexp.MustCompile(`^task\.args\[['"]([^'"]+)['"]\]\s*=\s*['"](\{\{.*\}\})['"]$`), "arg $1=$2"},
	{regexp.MustCompile(`^task\.args\[['"]([^'"]+)['"]\]\s*=\s*`), "arg $1="},
	{regexp.MustCompile(`^del\s*\(?task\.args\[['"]([^'"]+)['"]\]\)?$`), "arg $1={{ omit }}"},
	{regexp.MustCompile(`^task_vars\[['"](\w+)['"]\]\s*=\s*`), "set $1="},
	{regexp.MustCompile(`^(p|print)\s+task_vars\[['"](\w+)['"]\]`), "print $2"},
	{regexp.MustCompile(`^(p|print)\s+task_vars$`), "print vars.keys() | sort"},
	{regexp.MustCompile(`^(p|print)\s+result\._result\b`), "print result"},
}

func fromAnsible(line string) string {
	for _, rule := range ansibleLines {
		line = rule.theirs.ReplaceAllString(line, rule.ours)
	}
	return strings.TrimSpace(line)
}
