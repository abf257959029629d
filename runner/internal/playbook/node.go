// Package playbook turns YAML into plays, blocks and tasks, with the place of everything.
//
// A play is a tree of nodes. Roles and imports are unfolded when it is loaded, and includes when they are
// reached. A node never changes once it is built, so every host may read it at once.
package playbook

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"playhead/templating"
)

// Kind says what a node is.
type Kind int

// The kinds up to Flush are steps that a host takes; the rest hold other nodes.
const (
	Task Kind = iota
	Meta
	IncludeTasks
	IncludeRole
	Flush // where a play runs its handlers without being told to

	Root // the play itself, or an import_playbook above it
	Block
	Import
	RoleUse
	Included // what an include brought in, for one item
)

// Node is a task, or something that holds tasks.
type Node struct {
	Kind   Kind
	Name   any // nil, or text that may be a template
	Pos    templating.Pos
	Parent *Node
	Play   *Play
	Role   *Role // the role that the node is part of

	Action    string // the module as written
	Module    Module
	Meta      MetaTraits
	Args      *templating.Dict // unrendered; a free-form argument is under RawParams
	MoreArgs  any              // `args:` given as one template
	Literal   *templating.Dict // arguments that are never rendered
	Dynamic   *templating.Text // the module's name, when that is a template
	Loop      *Loop
	Listen    []any
	IsHandler bool

	Vars   *templating.Dict
	Params *templating.Dict // of Included: the loop's variables

	Tasks, Rescue, Always []*Node

	EndLine  int
	lines    []int // of a node that holds others: the lines of its own keys
	unfolded int   // of a play or an Included: how many nodes were loaded into it
	entry    *templating.Dict
	source   any // the document that entry is part of
	keywords [keyCount]*Setting
	pushed   []*Setting // of an include: the keywords that reach the included tasks

	namedDirectory string // of an Import or an Included of a file: the directory in the name that it was given
}

// RawParams is the argument that holds a module's free-form text.
const RawParams = "_raw_params"

// Module is what the loader needs to know about a module.
type Module struct {
	Name     string // the short name of a native module; otherwise the name by which it is found
	Foreign  bool   // not native
	Hostless bool   // it runs inside playhead and needs no connection
}

// Loop is a task's `loop` or `with_*`, and its `loop_control`.
type Loop struct {
	Lookup  string // empty for `loop`
	Items   any
	Pos     templating.Pos
	Control *templating.Dict
}

// IsInclude reports whether the node loads more tasks when it is reached.
func (n *Node) IsInclude() bool { return n.Kind == IncludeTasks || n.Kind == IncludeRole }

// Holds reports whether the node only holds other nodes.
func (n *Node) Holds() bool { return n.Kind >= Root }

// Lineage yields the node and then each of its ancestors.
func (n *Node) Lineage() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for at := n; at != nil && yield(at); at = at.Parent {
		}
	}
}

// Within reports whether the node is outer or lies inside it.
func (n *Node) Within(outer *Node) bool {
	for at := range n.Lineage() {
		if at == outer {
			return true
		}
	}
	return false
}

// Walk yields the nodes and all that they hold, in the order written.
func Walk(nodes []*Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { walk(nodes, yield) }
}

func walk(nodes []*Node, yield func(*Node) bool) bool {
	for _, n := range nodes {
		if !yield(n) || !walk(n.Tasks, yield) || !walk(n.Rescue, yield) || !walk(n.Always, yield) {
			return false
		}
	}
	return true
}

// Covers reports whether a line of the node's file belongs to the node itself, and not to one that it holds.
func (n *Node) Covers(line int) bool {
	if n.Holds() {
		return slices.Contains(n.lines, line)
	}
	return n.Pos.Line <= line && line <= n.EndLine
}

// Title is the node's name as written, or what stands for one.
func (n *Node) Title() string {
	if n.Name != nil && templating.Str(n.Name) != "" {
		return templating.Str(n.Name)
	}
	switch n.Kind {
	case IncludeRole:
		return n.Action + " : " + templating.Str(n.roleArg())
	case Block:
		return "block"
	case Flush:
		return "handlers"
	}
	return n.Action
}

// KeyPos is where one of the node's keys is written.
func (n *Node) KeyPos(key string) templating.Pos { return n.entry.KeyPos(key) }

// Qualify puts the node's role before a title, as Ansible shows it.
func (n *Node) Qualify(title string) string {
	if n.Role == nil || n.Kind == IncludeRole {
		return title
	}
	return n.Role.Name + " : " + title
}

// NameToNotify gives a name that a handler with some title answers to.
func (n *Node) NameToNotify(title string) string {
	if n.Name == nil && len(n.Listen) > 0 {
		return templating.Str(n.Listen[0])
	}
	return title
}

// Describe names the node as the source of an inherited keyword or variable.
func (n *Node) Describe() string {
	switch n.Kind {
	case Root:
		if n != n.Play.Root {
			return "import_playbook"
		}
		return "the play"
	case Block:
		return "the block"
	case Import:
		return n.Action
	case RoleUse:
		return "role " + n.Role.Name
	case Included:
		return "apply"
	case IncludeTasks, IncludeRole:
		return "the include"
	}
	return "the task"
}

// SearchPath lists the directories in which the node's files are looked for.
func (n *Node) SearchPath() []string {
	var dirs []string
	for role := n.Role; role != nil; role = role.Parent {
		dirs = append(dirs, role.Path)
	}
	for _, dir := range []string{filepath.Dir(n.Pos.File), n.Play.Dir} {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Collections lists the collections in which the node's short names are looked for. The innermost `collections` replaces
// any other, and a role inherits none.
func (n *Node) Collections() []string {
	var names []string
	if n.Play.collection != "" && (n.Role == nil || n.Role.Collection == "") {
		names = append(names, n.Play.collection)
	}
	if s := n.Get(Collections); s != nil && s.From.Role == n.Role && s.From.Kind != RoleUse {
		return append(names, Texts(s.Value)...)
	}
	if n.Role != nil {
		names = append(names, n.Role.collections...)
	}
	return names
}

// child starts a node that inherits from n.
func (n *Node) child(kind Kind, pos templating.Pos) *Node {
	return &Node{
		Kind: kind, Pos: pos, EndLine: pos.Line, Parent: n, Play: n.Play, Role: n.Role,
		IsHandler: n.IsHandler, keywords: n.keywords,
	}
}

// Mentions counts how often a word occurs, whole, in what is written of the node.
func (n *Node) Mentions(word string) int {
	written := strings.FieldsFunc(templating.Repr(n.entry), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return len(slices.DeleteFunc(written, func(other string) bool { return other != word }))
}
