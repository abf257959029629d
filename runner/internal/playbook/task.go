package playbook

import (
	"errors"
	"slices"
	"strings"

	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// taskKeys are read by the task itself, and are not handed down.
var taskKeys = []string{"name", "vars", "args", "action", "local_action", "loop", "loop_control"}

var loopControls = []string{"loop_var", "index_var", "label", "pause", "extended", "extended_allitems", "break_when"}

// taskList loads a list of tasks and blocks. pos is where the list was written.
func (l *Loader) taskList(v any, parent *Node, pos templating.Pos) ([]*Node, error) {
	list, ok := v.([]any)
	if !ok && v != nil {
		return nil, notATaskList(v, parent, pos)
	}
	var nodes []*Node
	for _, item := range list {
		if item == nil { // a dash with nothing after it
			continue
		}
		entry, ok := item.(*templating.Dict)
		if !ok {
			if text, ok := item.(*templating.Text); ok {
				pos = text.Pos()
			}
			return nil, errorAt(parent, pos, "a task must be a dictionary, not a "+templating.TypeName(item)).
				hint("write it as '- module: arguments'")
		}
		n, err := l.node(entry, parent)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

func notATaskList(v any, parent *Node, pos templating.Pos) *Error {
	return errorAt(parent, pos, "tasks must be a list, not a "+templating.TypeName(v)).hint("start each task with '- '")
}

func (l *Loader) node(entry *templating.Dict, parent *Node) (*Node, error) {
	n := parent.child(Task, entry.Pos())
	l.locate(n, entry)
	n.source = l.document(n.Pos.File)
	if err := l.admit(n); err != nil {
		return nil, err
	}
	load := l.task
	if has(entry, "block") || has(entry, "rescue") || has(entry, "always") {
		load = l.block
	}
	if err := load(n); err != nil {
		return n, err
	}
	if !n.IsInclude() {
		l.dropReservedVars(n)
	}
	return n, nil
}

// dropReservedVars removes the two names that Ansible does not let the vars of a task, a block or an import define.
func (l *Loader) dropReservedVars(n *Node) {
	for _, name := range []string{"tags", "when"} {
		if has(n.Vars, name) {
			l.Notice(n.Vars.KeyPos(name), "a variable named '"+name+"' cannot be set here, and is ignored, as in Ansible; give it another name")
			n.Vars = n.Vars.Clone()
			n.Vars.Delete(name)
		}
	}
}

func (l *Loader) block(n *Node) error {
	n.Kind = Block
	if !has(n.entry, "block") {
		return errorAt(n, n.Pos, "'rescue' and 'always' need a 'block' beside them")
	}
	if err := l.setKeywords(n, n.entry, onBlock, "a block", "name", "vars", "block", "rescue", "always"); err != nil {
		return err
	}
	for _, section := range []struct {
		key   string
		nodes *[]*Node
	}{{"block", &n.Tasks}, {"rescue", &n.Rescue}, {"always", &n.Always}} {
		var err error
		if *section.nodes, err = l.taskList(n.entry.Value(section.key), n, n.KeyPos(section.key)); err != nil {
			return err
		}
	}
	if n.IsHandler && (n.Rescue != nil || n.Always != nil) {
		l.Notice(n.Pos, "a block among the handlers, or in a file that one includes, loses its rescue and always, which never run; "+
			"make it a task, with a condition such as 'when: result is changed'")
		n.Rescue, n.Always = nil, nil
	}
	return nil
}

func (l *Loader) task(n *Node) error {
	if err := n.setNameAndVars(n.entry); err != nil {
		return err
	}
	var settings []Setting
	var others []string
	for k, value := range n.entry.All() {
		name := templating.Str(k)
		s, isKeyword, err := l.keyword(n, n.entry, name, onTask)
		switch {
		case err != nil:
			return err
		case isKeyword:
			settings = append(settings, s)
		case name == "loop" || strings.HasPrefix(name, "with_"):
			if err := n.setLoop(name, value); err != nil {
				return err
			}
		case name == "listen" && n.IsHandler:
			n.Listen = List(value)
		case !slices.Contains(taskKeys, name):
			others = append(others, name)
		}
	}
	if err := n.setLoopControl(); err != nil {
		return err
	}
	if has(n.entry, "local_action") {
		settings = append(settings, Setting{Key: DelegateTo, Value: "localhost", Pos: n.KeyPos("local_action"), From: n})
	}
	// The collections keyword decides which modules there are, so it comes first.
	for _, s := range settings {
		if s.Key == Collections {
			n.set(s)
		}
	}
	if err := l.action(n, others); err != nil {
		return err
	}
	return l.shape(n, slices.DeleteFunc(settings, func(s Setting) bool { return s.Key == Collections }))
}

func (n *Node) setLoop(key string, items any) error {
	pos := n.KeyPos(key)
	switch {
	case n.Loop != nil:
		return errorAt(n, pos, "a task can have only one loop").hint("combine the lists, or put the inner loop in an included file")
	case items == nil && key == "loop":
		return nil
	case items == nil:
		return errorAt(n, pos, key+" needs something to loop over")
	}
	n.Loop = &Loop{Items: items, Pos: pos}
	if key != "loop" {
		n.Loop.Lookup = strings.TrimPrefix(key, "with_")
	}
	return nil
}

func (n *Node) setLoopControl() error {
	value := n.entry.Value("loop_control")
	if value == nil {
		return nil
	}
	control, ok := value.(*templating.Dict)
	if !ok {
		return errorAt(n, n.KeyPos("loop_control"), "loop_control must be a dictionary, written out")
	}
	if n.Loop != nil {
		n.Loop.Control = control
	}
	return n.checkKeys(control, "loop_control", loopControls)
}

// checkKeys refuses any key that is not known. what is the keyword that has the dictionary.
func (n *Node) checkKeys(d *templating.Dict, what string, known []string) error {
	for key := range d.All() {
		if name := templating.Str(key); !slices.Contains(known, name) {
			return errorAt(n, d.KeyPos(key), "'"+name+"' is not a keyword of "+what).suggest(name, known)
		}
	}
	return nil
}

// action finds the task's module among the keys that are not keywords, and reads its arguments.
func (l *Loader) action(n *Node, others []string) error {
	keys := others
	for _, key := range []string{"action", "local_action"} {
		if has(n.entry, key) {
			keys = append([]string{key}, keys...)
		}
	}
	if len(keys) == 0 {
		return errorAt(n, n.Pos, "the task names no module").hint("add one, such as 'command: uptime'; check the indentation too")
	}
	if len(keys) > 1 && l.SpareUnknown && slices.ContainsFunc(keys, l.isActionOf(n)) {
		keys = slices.DeleteFunc(keys, func(key string) bool {
			unknown := !l.isActionOf(n)(key)
			if unknown {
				l.Notice(n.KeyPos(key), "'"+key+"' is not a keyword of a task, and is ignored")
			}
			return unknown
		})
	}
	if len(keys) > 1 {
		return l.tooManyActions(n, keys)
	}
	key := keys[0]
	given := n.entry.Value(key)
	n.Action = key
	if key == "action" || key == "local_action" {
		var err error
		if given, err = n.splitAction(given); err != nil {
			return wrap(n, n.KeyPos(key), err)
		}
	}
	if n.Dynamic == nil && !slices.Contains(statements, fqcn.Short(n.Action)) {
		module, err := l.Resolve(n.Action, n)
		if err != nil {
			return l.unknownModule(n, n.KeyPos(key), err)
		}
		n.Module = module
	}
	if err := n.setArgs(given); err != nil {
		return wrap(n, n.KeyPos(key), err)
	}
	return nil
}

// splitAction takes the module's name off the front of `action: NAME ARGUMENTS` or its dictionary form.
func (n *Node) splitAction(given any) (any, error) {
	head := given
	dict, isDict := given.(*templating.Dict)
	if isDict {
		head = dict.Value("module")
	}
	text, ok := head.(*templating.Text)
	if !ok {
		return nil, errors.New("an action must be 'MODULE ARGUMENTS', or a dictionary with 'module'")
	}
	words, err := splitWords(text.String())
	if err != nil {
		return nil, err
	}
	if len(words) == 0 {
		return nil, errors.New("the action names no module")
	}
	n.Action = text.String()[words[0].start:words[0].end]
	if name := templating.Trust(n.Action, text.Pos()); name.IsTemplate() {
		n.Dynamic = name
	}
	rest := templating.Trust(strings.TrimLeft(text.String()[words[0].end:], " \n"), text.Pos())
	if !isDict {
		return rest, nil
	}
	args := dict.Clone()
	args.Delete("module")
	args.Delete("args")
	if err := n.addArgs(args, rest); err != nil {
		return nil, err
	}
	return args, n.addArgs(args, dict.Value("args"))
}

func (n *Node) setArgs(given any) error {
	n.Args = templating.NewDict()
	switch more := n.entry.Value("args").(type) {
	case nil:
	case *templating.Dict:
		Overlay(n.Args, more)
	default:
		if !templating.IsTemplate(more) {
			return errors.New("args must be a dictionary, or one template that gives a dictionary")
		}
		n.MoreArgs = more
	}
	return n.addArgs(n.Args, given)
}

// addArgs lays arguments over others. They are a dictionary, or key=value text.
func (n *Node) addArgs(args *templating.Dict, given any) error {
	switch given := given.(type) {
	case nil:
	case *templating.Dict:
		Overlay(args, given)
	case *templating.Text, string:
		pairs, err := Pairs(given, n.TakesCommand())
		if err != nil {
			return err
		}
		Overlay(args, pairs)
	default:
		return errors.New("the arguments of " + n.Action + " must be a dictionary or text, not a " + templating.TypeName(given))
	}
	return nil
}

// TakesCommand reports whether the module's free-form argument is a command line.
func (n *Node) TakesCommand() bool {
	return slices.Contains([]string{"command", "shell", "raw", "script"}, fqcn.Short(n.Action))
}

func (l *Loader) unknownModule(n *Node, pos templating.Pos, err error) error {
	if !errors.Is(err, ErrNoModule) {
		return wrap(n, pos, err)
	}
	problem := errorAt(n, pos, "there is no module named '"+n.Action+"'")
	if n.Name != nil {
		problem.Cause.Msg += ", which the task '" + n.Title() + "' uses"
	}
	problem = problem.suggest(fqcn.Short(n.Action), slices.Concat(l.ModuleNames(), statements))
	detail, known := strings.CutPrefix(err.Error(), ErrNoModule.Error()+": ")
	if known && problem.Cause.Hint != "" {
		problem.Cause.Hint += " If not: " + detail
	} else if known {
		problem.Cause.Hint = detail
	}
	return problem
}

func (l *Loader) isActionOf(n *Node) func(key string) bool {
	return func(key string) bool {
		if key == "action" || key == "local_action" || slices.Contains(statements, fqcn.Short(key)) {
			return true
		}
		_, err := l.Resolve(key, n)
		return err == nil
	}
}

// tooManyActions explains a task with several keys that are not keywords: one is usually misspelt or
// wrongly indented.
func (l *Loader) tooManyActions(n *Node, keys []string) error {
	isAction := l.isActionOf(n)
	module := keys[max(0, slices.IndexFunc(keys, isAction))]
	known := slices.Concat(keywordNames(onTask), taskKeys)
	for _, key := range keys {
		if key != module && !isAction(key) {
			return errorAt(n, n.KeyPos(key), "'"+key+"' is not a keyword of a task").
				hint("if it is an argument of "+module+", indent it under that").suggest(key, known)
		}
	}
	return errorAt(n, n.KeyPos(keys[1]), "the task has two modules, '"+keys[0]+"' and '"+keys[1]+"'").
		hint("start a new task with '- ', or indent an argument under its module")
}
