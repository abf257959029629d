// Package yaml reads and writes YAML 1.1 as Ansible does. It alone imports the YAML library,
// and uses only its syntax tree.
package yaml

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	goyaml "gopkg.in/yaml.v3"

	"playhead/runner/lib/bom"
	"playhead/runner/lib/bounded"
	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
)

// maxAliased bounds the values that a file's aliases may stand for, all told.
const maxAliased = 2_000_000

// Reader reads the files that an author wrote.
type Reader struct {
	Vault *vault.Vault
	// Duplicate is called for a key that a dictionary has twice, and may refuse the file. It may be nil.
	Duplicate func(at value.Pos, key string) error
}

// Load is Parse for a file.
func (r Reader) Load(path string) (any, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return r.Parse(data, path)
}

// ReadFile gives a file's bytes. An error has the file as its place, and can be tested with errors.Is.
func ReadFile(path string) ([]byte, error) {
	data, err := bounded.ReadFile(path)
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, value.InFile(path, fmt.Errorf("cannot read the file: %w", unread.Err))
	}
	return data, err
}

// Parse reads YAML or JSON, decrypting it first if it is vaulted. Its strings are *Text, but for keys and !unsafe values.
// Errors are *Error.
func (r Reader) Parse(data []byte, file string) (any, error) {
	vaulted := vault.IsEncrypted(data)
	data, err := r.Vault.Decrypt(data)
	if err != nil {
		return nil, value.InFile(file, err)
	}
	v, err := r.parsePlain(data, file)
	if vaulted {
		r.Vault.ConcealAll(v)
		r.Vault.ConcealShort(v)
	}
	return v, err
}

func (r Reader) parsePlain(data []byte, file string) (any, error) {
	if start := bytes.TrimLeft(bom.Trim(data), " \t\r\n"); len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		if v, err := value.ParseTrustedJSON(string(data), file); err == nil {
			return v, nil
		}
	}
	l := loader{Reader: r, file: file, trusted: true}
	documents, err := l.load(data)
	if len(documents) == 0 {
		return nil, err
	}
	return documents[0], nil
}

// ParseData reads every document of a text. Its strings are data.
func ParseData(text string) ([]any, error) { return (&loader{}).load([]byte(text)) }

type loader struct {
	Reader
	file           string
	trusted        bool // an author wrote it, so it is one document
	data           []byte
	lines          [][]byte
	disguised      bool
	anchors        map[anchorKey]*anchored
	anchorNames    map[string]*goyaml.Node // in the current document
	built, aliased int
}

type anchorKey struct {
	node    *goyaml.Node
	trusted bool
}

// anchored is the value of an anchor, which its aliases share.
type anchored struct {
	value        any
	size, height int
	done         bool
}

func (l *loader) load(data []byte) (documents []any, err error) {
	defer value.Catch(&err)
	l.data, l.anchors = data, map[anchorKey]*anchored{}
	nodes := l.parse()
	if l.trusted && len(nodes) > 1 {
		l.fail(nodes[1], "a second YAML document starts here", "a file holds one document: remove this '---'")
	}
	documents = []any{}
	for _, node := range nodes {
		l.anchorNames = map[string]*goyaml.Node{}
		v, _ := l.build(node.Content[0], l.trusted, 0)
		documents = append(documents, v)
	}
	return documents, nil
}

func (l *loader) pos(n *goyaml.Node) value.Pos {
	return value.Pos{File: l.file, Line: n.Line, Col: n.Column}
}

func (l *loader) fail(n *goyaml.Node, msg, hint string) {
	panic(&value.Error{Pos: l.pos(n), Msg: msg, Hint: hint})
}

// build returns a node's value, and how many levels that has.
func (l *loader) build(n *goyaml.Node, trusted bool, depth int) (v any, height int) {
	if n.Kind == goyaml.AliasNode {
		return l.alias(n, trusted, depth)
	}
	l.checkDepth(n, depth)
	var anchor *anchored
	if n.Anchor != "" {
		if first := l.anchorNames[n.Anchor]; first != nil && first != n {
			l.fail(n, fmt.Sprintf("the anchor &%s is already on line %d", n.Anchor, first.Line), "give one of them another name")
		}
		l.anchorNames[n.Anchor] = n
		anchor = &anchored{size: -l.built}
		l.anchors[anchorKey{n, trusted}] = anchor
	}
	l.built++
	trusted = trusted && n.Tag != "!unsafe"
	switch n.Kind {
	case goyaml.ScalarNode:
		if v = l.scalar(n, trusted); v == (noSuchDate{}) {
			l.fail(n, "YAML reads this as a date, but there is no such date", "quote it to make it text")
		}
	case goyaml.SequenceNode:
		l.checkTag(n, "!!seq", "!!omap", "!!pairs", "!unsafe")
		items := make([]any, len(n.Content))
		for i, child := range n.Content {
			item, below := l.build(child, trusted, depth+1)
			items[i], height = item, max(height, below+1)
		}
		v = items
		if n.Tag == "!!omap" || n.Tag == "!!pairs" {
			v = value.Map(items, func(item any) any { return l.pair(n, item) })
		}
	default:
		l.checkTag(n, "!!map", "!!set", "!!python/dict", "!unsafe")
		v, height = l.mapping(n, trusted, depth)
		if n.Tag == "!!set" {
			v = value.Items(v)
		}
	}
	if anchor != nil {
		*anchor = anchored{v, anchor.size + l.built, height, true}
	}
	return v, height
}

// pair gives an element of !!omap or !!pairs as a key and its value.
func (l *loader) pair(n *goyaml.Node, item any) []any {
	entry, _ := item.(*value.Dict)
	if entry.Len() != 1 {
		l.fail(n, "each element of "+n.Tag+" must be one key with its value", "")
	}
	return append(entry.Keys(), entry.Values()...)
}

func (l *loader) alias(n *goyaml.Node, trusted bool, depth int) (any, int) {
	anchor := l.anchors[anchorKey{n.Alias, trusted}]
	if anchor == nil {
		return l.build(n.Alias, trusted, depth+1)
	}
	if !anchor.done {
		l.fail(n, "the alias *"+n.Value+" is inside the value that it names", "")
	}
	l.built += anchor.size
	if l.aliased += anchor.size; l.aliased > maxAliased {
		l.fail(n, fmt.Sprintf("the file's aliases stand for more than %d values", maxAliased), "")
	}
	l.checkDepth(n, depth+anchor.height)
	return anchor.value, anchor.height
}

func (l *loader) checkDepth(n *goyaml.Node, depth int) {
	if depth >= value.MaxDepth {
		l.fail(n, fmt.Sprintf("the YAML nests more than %d levels deep", value.MaxDepth), "")
	}
}

func (l *loader) checkTag(n *goyaml.Node, allowed ...string) {
	if n.Style&goyaml.TaggedStyle != 0 && !slices.Contains(allowed, n.Tag) {
		l.fail(n, "unknown YAML tag "+n.Tag, "quote a value that starts with '!'")
	}
}

func (l *loader) mapping(n *goyaml.Node, trusted bool, depth int) (d *value.Dict, height int) {
	d = value.NewDictAt(l.pos(n), len(n.Content)/2)
	var merged *value.Dict
	for pair := range slices.Chunk(n.Content, 2) {
		keyNode := pair[0]
		if keyNode.Kind == goyaml.MappingNode && n.Style&goyaml.FlowStyle != 0 {
			l.fail(n, "YAML reads a value that starts with {{ as a dictionary", quoteHint)
		}
		key, _ := l.build(keyNode, false, depth+1)
		if _, sealed := key.(value.Sealed); sealed || !value.Hashable(key) {
			l.fail(keyNode, "a key must be text, a number or a boolean", "")
		}
		v, below := l.build(pair[1], trusted, depth+1)
		height = max(height, below+1)
		if keyNode.Tag != "!!merge" {
			if l.Duplicate != nil && value.Has(d, key) {
				value.Check(l.Duplicate(l.pos(keyNode), value.Str(key)))
			}
			d.SetAt(key, v, l.pos(keyNode))
			continue
		}
		if merged == nil {
			merged = value.NewDictAt(l.pos(n), 0)
		}
		sources, isList := v.([]any)
		if !isList {
			sources = []any{v}
		}
		for _, source := range slices.Backward(sources) {
			dict, ok := source.(*value.Dict)
			if !ok {
				l.fail(pair[1], "<< takes a dictionary, or a list of them", "")
			}
			value.Update(merged, dict)
		}
	}
	if merged != nil {
		value.Update(merged, d)
		return merged, height
	}
	return d, height
}

func (l *loader) scalar(n *goyaml.Node, trusted bool) any {
	text := l.undisguise(n)
	plain := n.Style&^goyaml.TaggedStyle == 0
	tag := ""
	if n.Style&goyaml.TaggedStyle != 0 {
		tag = n.Tag
	}
	switch tag {
	case "", "!unsafe":
		if plain {
			if v, ok := resolve(text); ok {
				return v
			}
		}
	case "!!str", "!!python/unicode", "!":
	case "!vault", "!vault-encrypted":
		return vault.Inline(l.Vault, text, l.pos(n))
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			l.fail(n, "a !!binary value must be base64", "")
		}
		return value.Bytes(data)
	default:
		l.checkTag(n, "!!null", "!!bool", "!!int", "!!float", "!!timestamp")
		v, ok := resolveAs(tag, text)
		if !ok {
			l.fail(n, "this is not a valid "+tag, "")
		}
		return v
	}
	if !trusted {
		return text
	}
	layout := value.Layout{Quoted: n.Style&(goyaml.SingleQuotedStyle|goyaml.DoubleQuotedStyle) != 0}
	if n.Style&(goyaml.LiteralStyle|goyaml.FoldedStyle) != 0 {
		line := l.line(n.Line + 1)
		layout.BlockIndent = int32(1 + len(line) - len(strings.TrimLeft(line, " ")))
	}
	return value.TrustScalar(text, l.pos(n), layout)
}

// line returns a line of the source, counting from 1.
func (l *loader) line(number int) string {
	if l.lines == nil {
		l.lines = bytes.Split(l.data, []byte("\n"))
	}
	if number < 1 || number > len(l.lines) {
		return ""
	}
	return string(l.lines[number-1])
}
