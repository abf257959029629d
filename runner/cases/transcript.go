package cases

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Expected returns what Ansible did, in the form of Transcript.
func (c Case) Expected() (lines []string) {
	for line := range strings.Lines(string(c.File("expected"))) {
		head, body, _ := strings.Cut(line, ` => {"`)
		if body != "" && statusLine.MatchString(line) && !strings.HasSuffix(line, ")\n") {
			line = head + " => " + canonical(`{"`+body)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

var (
	headerLine   = regexp.MustCompile(`^((?:PLAY|TASK|RUNNING HANDLER) \[.*\]|PLAY RECAP|NO MORE HOSTS LEFT) \*+$`)
	statusLine   = regexp.MustCompile(`^(ok|changed|skipping|failed|fatal|FAILED - RETRYING): \[(.+?)(?: -> .*?)?\]`)
	includedLine = regexp.MustCompile(`^(included: .* for )(.*?)( => .*)?$`)
	otherLine    = regexp.MustCompile(`^(\S+\s+: ok=\d|skipping: no hosts matched)`)
)

func canonical(text string) string {
	var v map[string]any
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		return text
	}
	sorted, _ := json.Marshal(v)
	return string(sorted)
}

// taskLines keeps the lines that must agree with Ansible's, with each task's in the order of their hosts.
func taskLines(output string) (done []string) {
	var task [][2]string
	flush := func() {
		slices.SortStableFunc(task, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
		for _, entry := range task {
			done = append(done, entry[1])
		}
		task = nil
	}
	for lines := strings.Split(output, "\n"); len(lines) > 0; lines = lines[1:] {
		line := strings.TrimSpace(lines[0])
		if header := headerLine.FindStringSubmatch(line); header != nil {
			flush()
			done = append(done, header[1])
		} else if status := statusLine.FindStringSubmatch(line); status != nil {
			line, _, _ = strings.Cut(line, ` => {"`)
			if head, spread := strings.CutSuffix(line, " => {"); spread {
				end := slices.Index(lines, "}")
				line = head
				if status[1] == "ok" || status[1] == "changed" {
					line += " => " + canonical("{"+strings.Join(lines[1:end+1], ""))
				}
				lines = lines[end:]
			}
			task = append(task, [2]string{status[2], strings.TrimSpace(line)})
		} else if line == "...ignoring" {
			task = append(task, [2]string{task[len(task)-1][0], line})
		} else if included := includedLine.FindStringSubmatch(line); included != nil {
			hosts := slices.Sorted(strings.SplitSeq(included[2], ", "))
			task = append(task, [2]string{"~", included[1] + strings.Join(hosts, ", ") + included[3]})
		} else if otherLine.MatchString(line) {
			task = append(task, [2]string{line, strings.Join(strings.Fields(line), " ")})
		}
	}
	flush()
	return done
}
