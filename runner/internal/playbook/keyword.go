package playbook

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"playhead/templating"
)

// Key is a keyword that a node hands down to the nodes inside it.
type Key int

// The keywords. Those before Async may also be written on a block, a role or, with some exceptions, a play.
const (
	AnyErrorsFatal Key = iota
	Become
	BecomeExe
	BecomeFlags
	BecomeMethod
	BecomeUser
	CheckMode
	Collections
	Connection
	Debugger
	DelegateFacts
	DelegateTo
	Diff
	Environment
	IgnoreErrors
	IgnoreUnreachable
	ModuleDefaults
	NoLog
	Notify
	Port
	RemoteUser
	RunOnce
	Tags
	Throttle
	Timeout
	When
	Async
	ChangedWhen
	Delay
	FailedWhen
	Poll
	Register
	Retries
	Until
	keyCount
)

// Keys yields every keyword.
func Keys() iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for key := range keyCount {
			if !yield(key) {
				return
			}
		}
	}
}

// place is a set of the things that take keywords.
type place uint8

const (
	onPlay place = 1 << iota
	onRole
	onBlock
	onTask
	onInclude  // the include keeps the keyword for itself; any other is pushed down to its tasks
	onPlaybook // import_playbook

	inPlay     = onRole | onBlock | onTask
	everywhere = onPlaybook | onPlay | inPlay
)

var keywords = [keyCount]struct {
	name  string
	where place
}{
	AnyErrorsFatal:    {"any_errors_fatal", everywhere},
	Become:            {"become", everywhere},
	BecomeExe:         {"become_exe", everywhere},
	BecomeFlags:       {"become_flags", everywhere},
	BecomeMethod:      {"become_method", everywhere},
	BecomeUser:        {"become_user", everywhere},
	CheckMode:         {"check_mode", everywhere},
	Collections:       {"collections", onPlay | inPlay | onInclude},
	Connection:        {"connection", everywhere},
	Debugger:          {"debugger", everywhere | onInclude},
	DelegateFacts:     {"delegate_facts", inPlay},
	DelegateTo:        {"delegate_to", inPlay},
	Diff:              {"diff", everywhere},
	Environment:       {"environment", everywhere},
	IgnoreErrors:      {"ignore_errors", everywhere | onInclude},
	IgnoreUnreachable: {"ignore_unreachable", everywhere},
	ModuleDefaults:    {"module_defaults", everywhere},
	NoLog:             {"no_log", everywhere | onInclude},
	Notify:            {"notify", onBlock | onTask},
	Port:              {"port", everywhere},
	RemoteUser:        {"remote_user", everywhere},
	RunOnce:           {"run_once", everywhere | onInclude},
	Tags:              {"tags", everywhere | onInclude},
	Throttle:          {"throttle", everywhere},
	Timeout:           {"timeout", everywhere | onInclude},
	When:              {"when", onPlaybook | inPlay | onInclude},
	Async:             {"async", onTask},
	ChangedWhen:       {"changed_when", onTask},
	Delay:             {"delay", onTask},
	FailedWhen:        {"failed_when", onTask},
	Poll:              {"poll", onTask},
	Register:          {"register", onTask | onInclude},
	Retries:           {"retries", onTask},
	Until:             {"until", onTask},
}

// formerNames are spellings that Ansible no longer takes.
var formerNames = map[string]Key{
	"sudo": Become, "sudo_user": BecomeUser, "sudo_exe": BecomeExe, "sudo_flags": BecomeFlags,
}

func (k Key) String() string { return keywords[k].name }

func keyNamed(name string, where place) (Key, bool) {
	for key := range keyCount {
		if keywords[key].name == name {
			return key, keywords[key].where&where != 0
		}
	}
	key, ok := formerNames[name]
	return key, ok
}

func keywordNames(where place) []string {
	var names []string
	for _, k := range keywords {
		if k.where&where != 0 {
			names = append(names, k.name)
		}
	}
	return names
}

// Setting is a keyword as written on one node.
type Setting struct {
	Key   Key
	Value any
	Pos   templating.Pos
	From  *Node
	Outer *Setting // what the node would have inherited
}

// Get returns the innermost setting of a keyword, or nil.
func (n *Node) Get(key Key) *Setting { return n.keywords[key] }

// Settings yields every setting of a keyword that reaches the node, the outermost first.
func (n *Node) Settings(key Key) iter.Seq[*Setting] {
	return func(yield func(*Setting) bool) { n.keywords[key].outerFirst(yield) }
}

func (s *Setting) outerFirst(yield func(*Setting) bool) bool {
	return s == nil || s.Outer.outerFirst(yield) && yield(s)
}

// Values joins the lists of a keyword that adds up, such as when or tags, the outermost first.
func (n *Node) Values(key Key) []any {
	var values []any
	for s := range n.Settings(key) {
		values = append(values, List(s.Value)...)
	}
	return values
}

// MayHide reports whether the node has no_log, or a template for it.
func (n *Node) MayHide() bool {
	s := n.Get(NoLog)
	if s == nil {
		return false
	}
	on, isFlag := templating.Bool(s.Value)
	return on || !isFlag
}

// addsUp reports whether an inner setting joins the outer ones, and does not replace them.
func (k Key) addsUp() bool { return k == When || k == Tags || k == Environment || k == ModuleDefaults }

// set gives the node a setting. A null takes away what the node has inherited, but for no_log and collections.
// For the keywords that choose an account it is kept as a setting, because it takes away the flag too.
func (n *Node) set(s Setting) {
	if s.Value != nil || s.Key == RemoteUser || s.Key == Become || s.Key == BecomeUser {
		s.Outer = n.keywords[s.Key]
		n.keywords[s.Key] = &s
	} else if !s.Key.addsUp() && s.Key != NoLog && s.Key != Collections {
		n.keywords[s.Key] = nil
	}
}

// keyword checks one entry and gives it as a setting. It reports false if name is no keyword here.
func (l *Loader) keyword(n *Node, entry *templating.Dict, name string, where place) (Setting, bool, error) {
	key, ok := keyNamed(name, where)
	if !ok {
		return Setting{}, false, nil
	}
	value := entry.Value(name)
	s := Setting{Key: key, Value: value, Pos: entry.KeyPos(name), From: n}
	if name != key.String() {
		l.Notice(s.Pos, "'"+name+"' is an older spelling; today it is '"+key.String()+"'")
	}
	switch key {
	case Tags:
		if _, isDict := value.(*templating.Dict); isDict {
			return s, true, errorAt(n, s.Pos, "tags must be a list or text, not a dictionary").hint("if these are the module's tags, indent them under the module")
		}
		s.Value = splitTags(value)
	case DelegateTo:
		switch value.(type) {
		case []any, *templating.Dict:
			return s, true, errorAt(n, s.Pos, "delegate_to takes one host, not a "+templating.TypeName(value)).
				hint(`loop over the hosts, with delegate_to: "{{ item }}"`)
		}
	case Register:
		return s, true, checkRegister(n, s)
	case Debugger:
		modes := []string{"always", "never", "on_failed", "on_unreachable", "on_skipped"}
		if value != nil && !templating.IsTemplate(value) && !slices.Contains(modes, templating.Str(value)) {
			return s, true, errorAt(n, s.Pos, "debugger cannot be '"+templating.Str(value)+"'").
				hint("use one of " + strings.Join(modes, ", "))
		}
	}
	return s, true, nil
}

// setKeywords sets every keyword of entry on n, but for the keys in own, which the caller reads itself.
func (l *Loader) setKeywords(n *Node, entry *templating.Dict, where place, what string, own ...string) error {
	for k := range entry.All() {
		name := templating.Str(k)
		if slices.Contains(own, name) {
			continue
		}
		s, ok, err := l.keyword(n, entry, name, where)
		switch {
		case err != nil:
			return err
		case !ok:
			return unknownKeyword(n, entry.KeyPos(k), name, what, slices.Concat(own, keywordNames(where)))
		}
		n.set(s)
	}
	return n.setNameAndVars(entry)
}

func (n *Node) setNameAndVars(entry *templating.Dict) error {
	n.Name = entry.Value("name")
	switch vars := entry.Value("vars").(type) {
	case nil:
	case *templating.Dict:
		n.Vars = vars
	default:
		return errorAt(n, entry.KeyPos("vars"), "vars must be a dictionary, not a "+templating.TypeName(vars)).
			hint("write each variable as 'name: value', without a leading dash")
	}
	return nil
}

func unknownKeyword(n *Node, pos templating.Pos, name, what string, known []string) error {
	err := errorAt(n, pos, "'"+name+"' is not a keyword of "+what)
	if _, elsewhere := keyNamed(name, onTask); elsewhere || name == "loop" || strings.HasPrefix(name, "with_") {
		return err.hint("put it on the tasks")
	}
	return err.suggest(name, known)
}

func splitTags(v any) any {
	text, ok := templating.AsString(v)
	if !ok || templating.IsTemplate(v) {
		return v
	}
	var tags []any
	for tag := range strings.SplitSeq(text, ",") {
		tags = append(tags, strings.TrimSpace(tag))
	}
	return tags
}

// IsVariableName reports whether Ansible accepts name for a variable.
func IsVariableName(name string) bool {
	for i, r := range name {
		letter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != "" && !slices.Contains([]string{"true", "false", "none", "True", "False", "None", "not"}, name)
}

// StrayKeyword explains a module's complaint about an argument that is a task's keyword, or gives "".
func (n *Node) StrayKeyword(complaint string) string {
	words := strings.FieldsFunc(complaint, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
	for key := range n.Args.All() {
		name := templating.Str(key)
		_, isKeyword := keyNamed(name, onTask)
		isKeyword = isKeyword || strings.HasPrefix(name, "with_") || name == "loop" || name == "loop_control" || name == "vars"
		if isKeyword && slices.Contains(words, name) {
			return "'" + name + "' is a keyword of the task, not an argument of " + n.Action + ": indent it level with '" + n.Action + "'"
		}
	}
	return ""
}
