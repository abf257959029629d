package turn

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/templating"
)

// loop is a task's items for one host.
type loop struct {
	items              []any
	name, index        string
	extended, allItems bool
	pause              time.Duration
	unknown            string   // in a preview, why the items are not known; one stands for them all
	ids                []string // made as they are asked for
	times              map[string]int
}

var bareGroup = regexp.MustCompile(`^groups(?:\.(\w+)|\[['"](.+)['"]\])$`)

// expand works out the items of the node's loop.
func (f Renderer) expand(scope *vars.Scope) (*loop, error) {
	items, err := f.LoopItems(scope)
	if err != nil {
		return nil, err
	}
	l := &loop{items: items, name: "item", allItems: true}
	for key, written := range f.Node.Loop.Control.All() {
		if key == "label" || key == "break_when" {
			continue
		}
		v, err := f.Env.Render(written, scope)
		if err != nil {
			return nil, err
		}
		if v == nil || v == templating.Omit {
			continue
		}
		name := templating.Str(key)
		if wanted, ok := l.set(name, v); !ok {
			return nil, &templating.Error{Pos: f.Node.Loop.Control.KeyPos(key), Msg: name + " must be " + wanted + ", not " + templating.Repr(v)}
		}
	}
	return l, nil
}

// set takes one option of loop_control. It gives what the option must be, and whether it is that.
func (l *loop) set(option string, v any) (wanted string, ok bool) {
	text := templating.Str(v)
	switch option {
	case "loop_var":
		l.name = text
		return "a variable's name", playbook.IsVariableName(text)
	case "index_var":
		l.index = text
		return "", true
	case "extended":
		l.extended, ok = templating.Bool(v)
		return "true or false", ok
	case "extended_allitems":
		l.allItems, ok = templating.Bool(v)
		return "true or false", ok
	}
	seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	l.pause = time.Duration(seconds * float64(time.Second))
	return "a number of seconds", err == nil && seconds >= 0
}

// LoopItems renders the list that the node loops over.
func (f Renderer) LoopItems(scope *vars.Scope) ([]any, error) {
	written := f.Node.Loop
	switch written.Lookup {
	case "":
		v, err := f.Env.Render(written.Items, scope)
		items, ok := v.([]any)
		if err == nil && !ok {
			f.Env.NoteNoList(written.Items, v, scope)
			err = &templating.Error{Pos: written.Pos, Msg: "loop needs a list, not a " + templating.TypeName(v), Hint: loopHint(v)}
		}
		return items, err
	case "items":
		if members, ok := f.bareGroup(scope); ok {
			return members, nil
		}
	}
	items, err := f.Env.Lookup(written.Lookup, playbook.List(written.Items), nil, scope)
	if _, isList := written.Items.([]any); isList || err != nil {
		return items, err
	}
	if len(items) == 0 && f.wholeLoop(scope) == templating.Omit {
		return nil, &templating.Error{Pos: written.Pos, Msg: "with_" + written.Lookup + " cannot be omitted", Hint: "for no items, write '| default([])'"}
	}
	// A list whose only item spells a list is no mistake.
	if len(items) == 1 && written.Lookup == "items" && templating.SpellsList(items[0]) && templating.SpellsList(f.wholeLoop(scope)) {
		f.Env.NoteNoList(written.Items, items[0], scope)
	}
	return items, nil
}

// wholeLoop gives what a with_ keyword was handed, before its lookup. It gives nil if that needs a lookup with effects.
func (f Renderer) wholeLoop(scope *vars.Scope) any {
	whole, _ := view.Quiet(f.Env).Render(f.Node.Loop.Items, scope.Traced(nil))
	return whole
}

func loopHint(v any) string {
	if templating.SpellsList(v) {
		return "the value is text that looks like a list; '| from_yaml' makes it a list"
	}
	if _, isDict := v.(*templating.Dict); isDict {
		return "pass the dictionary through '| dict2items'"
	}
	return "a variable needs its braces; use query() in place of lookup(), which joins its results"
}

func (f Renderer) bareGroup(scope *vars.Scope) ([]any, bool) {
	text, ok := f.Node.Loop.Items.(*templating.Text)
	if !ok || !bareGroup.MatchString(text.String()) {
		return nil, false
	}
	members, err := f.Env.Eval(text, scope)
	if err == nil {
		f.warn(text.Pos(), "a group without braces is an older form; today it is \"{{ "+text.String()+" }}\"")
	}
	return playbook.List(members), err == nil
}

// variables gives what one turn of the loop defines.
func (l *loop) variables(i int) *templating.Dict {
	vars := templating.DictOf(l.name, l.items[i], "ansible_loop_var", l.name)
	if l.index != "" {
		vars.Set(l.index, i)
		vars.Set("ansible_index_var", l.index)
		if l.unknown != "" {
			vars.Set(l.index, l.items[i])
		}
	}
	if !l.extended {
		return vars
	}
	if l.unknown != "" {
		vars.Set("ansible_loop", l.items[i])
		return vars
	}
	n := len(l.items)
	about := templating.DictOf("index", i+1, "index0", i, "first", i == 0, "last", i == n-1, "length", n, "revindex", n-i, "revindex0", n-i-1)
	if l.allItems {
		about.Set("allitems", l.items)
	}
	if i+1 < n {
		about.Set("nextitem", l.items[i+1])
	}
	if i > 0 {
		about.Set("previtem", l.items[i-1])
	}
	vars.Set("ansible_loop", about)
	return vars
}

// item labels one turn of the loop.
func (f Renderer) item(l *loop, i int, scope *vars.Scope) (*event.Item, error) {
	item := &event.Item{Index: i, Count: len(l.items)}
	if l.unknown != "" {
		item.Label = "?"
		return item, nil
	}
	label := l.items[i]
	if written := f.Node.Loop.Control.Value("label"); written != nil && templating.Str(written) != "" {
		rendered, err := f.Env.Render(written, scope)
		if err != nil {
			item.Label = templating.Str(label)
			return item, err
		}
		label = rendered
	}
	item.Label = templating.Str(label)
	return item, nil
}

// id tells an item from the others by its value, so that a resumed run knows it again in a list that has changed.
func (l *loop) id(i int) string {
	if l.times == nil {
		l.times = map[string]int{}
	}
	for len(l.ids) <= i {
		sum := sha256.Sum256([]byte(templating.Repr(l.items[len(l.ids)])))
		value := hex.EncodeToString(sum[:8])
		l.ids = append(l.ids, value+"."+strconv.Itoa(l.times[value]))
		l.times[value]++
	}
	return l.ids[i]
}

// LoopDependsOnResults reports whether an item's result may decide what the loop does next.
func (f Renderer) LoopDependsOnResults() bool {
	if f.Node.Loop.Control.Value("break_when") != nil {
		return true
	}
	isRead := func(name string) bool { return f.Node.Mentions(name) > 1 }
	return slices.ContainsFunc(f.Node.Registers(), isRead) || f.Node.Mentions(ownResult) > 0
}
