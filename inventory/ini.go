package inventory

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"playhead/runner/lib/bom"
	"playhead/runner/lib/shlex"
	"playhead/templating"
)

// iniReader reads one INI file.
type iniReader struct {
	*reader
	at         templating.Pos
	section    *group
	kind       string // hosts, vars or children
	undeclared []*undeclared
}

// undeclared is a group that has been used, and that the file has yet to declare.
type undeclared struct {
	name    string
	at      templating.Pos
	parents []*group
}

func (r *reader) readINI(text string) error {
	ini := iniReader{reader: r, at: templating.Pos{File: r.source}, section: r.ungrouped, kind: "hosts"}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(bom.Trim(text))
	for raw := range strings.Lines(text) {
		line := strings.TrimSpace(raw)
		ini.at.Line++
		ini.at.Col = 1 + strings.Index(raw, line)
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		err := ini.line(line)
		if _, located := errors.AsType[*templating.Error](err); located {
			return err
		} else if err != nil {
			return &templating.Error{Pos: ini.at, Msg: err.Error()}
		}
	}
	if len(ini.undeclared) > 0 {
		name := ini.undeclared[0].name
		return &templating.Error{Pos: ini.undeclared[0].at, Msg: "the group '" + name + "' is never declared", Hint: "add a section [" + name + "], even an empty one"}
	}
	return nil
}

func withoutComment(line string) string {
	line, _, _ = strings.Cut(line, "#")
	return strings.TrimSpace(line)
}

func isGroupName(name string) bool { return name != "" && !strings.ContainsAny(name, ":] \t") }

func (r *iniReader) line(line string) error {
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return errors.New("this line is not UTF-8 text: save the file as UTF-8")
	}
	if header := withoutComment(line); strings.HasPrefix(header, "[") && strings.IndexByte(header, ']') == len(header)-1 {
		return r.startSection(header[1 : len(header)-1])
	}
	switch r.kind {
	case "hosts":
		return r.hostLine(line)
	case "children":
		return r.childLine(withoutComment(line))
	}
	name, text, ok := strings.Cut(line, "=")
	if !ok {
		return errors.New("a line under :vars must be name=value")
	}
	if meant, _, isYAML := strings.Cut(name, ": "); isYAML {
		r.warn(fmt.Sprintf("%s: an INI inventory takes name=value, so this line does not set '%s'; write %[2]s=VALUE", r.at, meant))
	}
	vars, valueAt := templating.NewDict(), r.at
	valueAt.Col += len(line) - len(strings.TrimSpace(text))
	vars.SetAt(strings.TrimSpace(name), parseValue(strings.TrimSpace(text), valueAt), r.at)
	return r.setGroupVars(r.section, vars)
}

func (r *iniReader) noteUndeclared(name string) *undeclared {
	for _, w := range r.undeclared {
		if w.name == name {
			return w
		}
	}
	r.undeclared = append(r.undeclared, &undeclared{name: name, at: r.at})
	return r.undeclared[len(r.undeclared)-1]
}

func (r *iniReader) startSection(header string) error {
	name, kind, hasKind := strings.Cut(header, ":")
	if !hasKind {
		kind = "hosts"
	}
	if !isGroupName(name) || kind != "hosts" && kind != "vars" && kind != "children" {
		return fmt.Errorf("[%s] is not [group], [group:vars] or [group:children], without spaces", header)
	}
	name = r.safe(name)
	if kind == "vars" && r.groups[name] == nil {
		r.noteUndeclared(name)
	}
	r.section, r.kind = r.group(name), kind
	if kind == "vars" {
		return nil
	}
	i := slices.IndexFunc(r.undeclared, func(u *undeclared) bool { return u.name == name })
	if i < 0 {
		return nil
	}
	for _, parent := range r.undeclared[i].parents {
		if _, err := parent.link(r.section); err != nil {
			return err
		}
	}
	r.undeclared = slices.Delete(r.undeclared, i, i+1)
	return nil
}

func (r *iniReader) childLine(name string) error {
	if !isGroupName(name) {
		return errors.New("a line under :children must be one group's name")
	}
	name = r.safe(name)
	if child := r.groups[name]; child != nil {
		_, err := r.section.link(child)
		return err
	}
	w := r.noteUndeclared(name)
	w.parents = append(w.parents, r.section)
	return nil
}

func (r *iniReader) hostLine(line string) error {
	words, err := shlex.SplitBeforeComment(line)
	if err != nil {
		return err
	}
	name := words[0].Text
	if name == "" || name == "---" || strings.HasSuffix(name, ":") && !isIPv6(name) {
		return fmt.Errorf("'%s' is not a host's name; if the file is YAML, its name must end in .yml", name)
	}
	if strings.Contains(name, "\u00a0") {
		return errors.New("this line has a no-break space after the host's name: type an ordinary one")
	}
	vars := templating.NewDict()
	for i, word := range words[1:] {
		key, text, ok := strings.Cut(word.Text, "=")
		if !ok {
			// The word is not quoted here: it may be half of a password.
			return fmt.Errorf("word %d after the host's name is not name=value; quote a value that has spaces", i+1)
		}
		keyAt, valueAt := r.at, r.at
		keyAt.Col += word.Offset
		valueAt.Col += word.Offset + len(key) + 1
		vars.SetAt(key, parseValue(text, valueAt), keyAt)
		if word.Cut {
			r.warn(fmt.Sprintf("%s: a # cuts the value of '%s' short, and hides the rest of the line; quote the value to keep it", valueAt, key))
		}
	}
	return r.addHosts(name, r.section, vars, r.at)
}
