package playbook

import (
	"strings"

	"playhead/templating"
)

// span is where an entry is written.
type span struct {
	keys []int // the lines of its own keys
	last int
}

// locate records which lines of its file a node was written on.
func (l *Loader) locate(n *Node, entry *templating.Dict) {
	known, ok := l.spans.Load(entry)
	if !ok {
		found := span{last: lastLine(entry, n.Pos.File)}
		for key := range entry.All() {
			found.keys = append(found.keys, entry.KeyPos(key).Line)
		}
		known, _ = l.spans.LoadOrStore(entry, found)
	}
	n.entry = entry
	n.EndLine = max(n.Pos.Line, known.(span).last)
	n.lines = append(n.lines, known.(span).keys...)
}

// lastLine finds the last line of path on which a part of v was written.
func lastLine(v any, path string) int {
	last := 0
	switch v := v.(type) {
	case *templating.Text:
		if pos := v.Pos(); pos.File == path {
			last = pos.Line + strings.Count(strings.TrimSuffix(v.String(), "\n"), "\n")
		}
	case []any:
		for _, item := range v {
			last = max(last, lastLine(item, path))
		}
	case *templating.Dict:
		for key, value := range v.All() {
			last = max(last, v.KeyPos(key).Line, lastLine(value, path))
		}
	}
	return last
}
