// Package pyregexp matches Python's regular expressions, as playbooks write them.
//
// It translates a pattern for regexp2 and offers the operations of Python's re
// module. It imports nothing else of playhead, so the agent can link it.
package pyregexp

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Flags are Python's re.I, re.M, re.S, re.X and re.A.
type Flags uint8

// The flags that Compile takes.
const (
	IgnoreCase Flags = 1 << iota
	Multiline
	DotAll
	Verbose
	ASCII
)

const (
	// matchTimeout ends catastrophic backtracking.
	matchTimeout = 10 * time.Second
	maxCached    = 1024
)

// ErrTimeout is the cause of a match that was given up.
var ErrTimeout = fmt.Errorf("took longer than %v", matchTimeout)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern      string
	groups       int
	names        map[string]int
	anywhere     *regexp2.Regexp
	start, whole func() (*regexp2.Regexp, error)
	advancing    func() (*regexp2.Regexp, error) // finds only matches that end after the place where the search began
}

type cacheKey struct {
	pattern string
	flags   Flags
}

var cache struct {
	sync.RWMutex
	compiled map[cacheKey]*Regexp
}

// Compile parses a pattern. Recent patterns are cached, as in Python.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	key := cacheKey{pattern, flags}
	cache.RLock()
	re := cache.compiled[key]
	cache.RUnlock()
	if re != nil {
		return re, nil
	}
	re, err := compile(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression '%s': %w", pattern, err)
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.compiled == nil || len(cache.compiled) >= maxCached {
		cache.compiled = map[cacheKey]*Regexp{}
	}
	cache.compiled[key] = re
	return re, nil
}

func compile(pattern string, flags Flags) (*Regexp, error) {
	t := translator{rest: pattern, flags: flags, names: map[string]int{}, atom: -1}
	if err := t.run(); err != nil {
		return nil, err
	}
	options := regexp2.None
	if t.flags&IgnoreCase != 0 {
		options |= regexp2.IgnoreCase
	}
	if t.flags&Multiline != 0 {
		options |= regexp2.Multiline
	}
	if t.flags&DotAll != 0 {
		options |= regexp2.Singleline
	}
	build := func(before, after string) (*regexp2.Regexp, error) {
		engine, err := regexp2.Compile(before+string(t.out)+after, options)
		if err == nil {
			engine.MatchTimeout = matchTimeout
		}
		return engine, err
	}
	anywhere, err := build("", "")
	if err != nil {
		return nil, err
	}
	return &Regexp{
		pattern: pattern, groups: t.groups, names: t.names, anywhere: anywhere,
		start:     sync.OnceValues(func() (*regexp2.Regexp, error) { return build(`\A(?:`, `)`) }),
		whole:     sync.OnceValues(func() (*regexp2.Regexp, error) { return build(`\A(?:`, `)\z`) }),
		advancing: sync.OnceValues(func() (*regexp2.Regexp, error) { return build(`(?:`, `)(?!\G)`) }),
	}, nil
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.groups }

// GroupIndex returns the number of a named group.
func (re *Regexp) GroupIndex(name string) (int, bool) {
	n, ok := re.names[name]
	return n, ok
}

// Match is one match of a pattern in a text.
type Match struct {
	re    *Regexp
	text  string
	spans []int // a pair of byte offsets for each group; -1 where it took no part
}

// Span returns the byte offsets of the whole match.
func (m *Match) Span() (start, end int) { return m.spans[0], m.spans[1] }

// Group returns the text of group n, 0 being the whole match, and whether the group took part.
func (m *Match) Group(n int) (string, bool) {
	if n < 0 || n > m.re.groups || m.spans[2*n] < 0 {
		return "", false
	}
	return m.text[m.spans[2*n]:m.spans[2*n+1]], true
}

// Search returns the first match anywhere in text, or nil. It fails only on the time limit.
func (re *Regexp) Search(text string) (*Match, error) { return first(re.find(re.anywhere, text, 1)) }

// Match returns the match at the start of text, or nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.anchored(re.start, text) }

// FullMatch returns the match that covers all of text, or nil.
func (re *Regexp) FullMatch(text string) (*Match, error) { return re.anchored(re.whole, text) }

func (re *Regexp) anchored(compiled func() (*regexp2.Regexp, error), text string) (*Match, error) {
	engine, err := compiled()
	if err != nil {
		return nil, err
	}
	return first(re.find(engine, text, 1))
}

// FindAll returns every match that does not overlap an earlier one.
func (re *Regexp) FindAll(text string) ([]*Match, error) { return re.find(re.anywhere, text, 0) }

func first(matches []*Match, err error) (*Match, error) {
	if len(matches) == 0 {
		return nil, err
	}
	return matches[0], nil
}

// find reports byte offsets into the original text, so that bytes which are not UTF-8 survive an edit.
func (re *Regexp) find(engine *regexp2.Regexp, text string, limit int) ([]*Match, error) {
	runes := []rune(text)
	var offsets []int
	offset := func(runeIndex int) int {
		if len(runes) == len(text) {
			return runeIndex
		}
		if offsets == nil {
			for i := range text {
				offsets = append(offsets, i)
			}
			offsets = append(offsets, len(text))
		}
		return offsets[runeIndex]
	}
	var matches []*Match
	found, err := engine.FindRunesMatch(runes)
	for ; found != nil && err == nil; found, err = re.next(runes, found) {
		spans := make([]int, 2*re.groups+2)
		for n := range re.groups + 1 {
			spans[2*n], spans[2*n+1] = -1, -1
			if g := found.GroupByNumber(n); g != nil && len(g.Captures) > 0 {
				spans[2*n], spans[2*n+1] = offset(g.RuneIndex), offset(g.RuneIndex+g.RuneLength)
			}
		}
		if matches = append(matches, &Match{re, text, spans}); len(matches) == limit {
			break
		}
	}
	if err != nil {
		// regexp2's own message quotes the text, which may be secret.
		return nil, fmt.Errorf("the regular expression '%s' %w", re.pattern, ErrTimeout)
	}
	return matches, nil
}

// next finds the match that follows another. After an empty match, Python looks for a longer one at the same place.
func (re *Regexp) next(runes []rune, last *regexp2.Match) (*regexp2.Match, error) {
	if last.RuneLength > 0 {
		return re.anywhere.FindNextMatch(last)
	}
	engine, err := re.advancing()
	if err != nil {
		return nil, err
	}
	return engine.FindRunesMatchStartingAt(runes, last.RuneIndex)
}

// Escape is Python's re.escape.
func Escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
