package state

import (
	"net/netip"
	"slices"
	"strings"

	"playhead/runner/lib/lists"
	"playhead/runner/lib/textwidth"
)

// NameStyle is how much of what a play's machines have in common is left out of their names.
type NameStyle int

// The styles.
const (
	Familiar NameStyle = iota // without a domain that all share
	Distinct                  // if they are long, without all the parts that they share at either end
)

// Names is a short name for each machine of a play. No two are the same.
type Names struct {
	Style   NameStyle
	Pattern string // the hosts' names, with … for the part that is kept; empty if little is left out
	Widest  int

	short map[*Host]string
	size  [2]int // of the play, when they were made
}

// Of gives a machine's short name.
func (n *Names) Of(h *Host) string {
	if short, ok := n.short[h]; ok {
		return short
	}
	return h.Name
}

// List names some machines, with commas.
func (n *Names) List(hosts []*Host) string { return strings.Join(lists.Map(hosts, n.Of), ", ") }

// shortName is a length at which a name is never cut.
const shortName = 8

// Names shortens the names of the play's machines.
func (p *Play) Names(style NameStyle) *Names {
	size := [2]int{len(p.Members), len(p.Delegates)}
	if n := p.names[style]; n != nil && n.size == size {
		return n
	}
	n := &Names{Style: style, short: map[*Host]string{}, size: size}
	n.Pattern = n.add(p.Members, false)
	// The controller or an address would keep the other delegates from losing what they share.
	n.add(slices.DeleteFunc(slices.Clone(p.Delegates), isUnnamed), true)
	for _, h := range p.Delegates {
		if isUnnamed(h) {
			n.short[h] = h.Name
		}
	}
	users := map[string]int{}
	for _, short := range n.short {
		users[short]++
	}
	for h, short := range n.short {
		if users[short] > 1 {
			n.short[h] = h.Name
		}
		n.Widest = max(n.Widest, textwidth.Of(n.short[h]))
	}
	p.names[style] = n
	return n
}

func isUnnamed(h *Host) bool {
	_, err := netip.ParseAddr(h.Name)
	return err == nil || h.Name == "localhost"
}

// add shortens some names together. Those that no pattern explains keep a word beside a bare number.
func (n *Names) add(hosts []*Host, unexplained bool) (pattern string) {
	names, longest := withoutDomain(hosts), 0
	for i, h := range hosts {
		n.short[h], longest = names[i], max(longest, len(names[i]))
	}
	if n.Style == Familiar || longest <= shortName {
		return ""
	}
	oneDomain := !slices.ContainsFunc(hosts, func(h *Host) bool { return domain(h) != domain(hosts[0]) })
	parts := make([][]string, len(hosts))
	for i, h := range hosts {
		parts[i] = splitName(h.Name)
		if len(hosts) == 1 || unexplained || !oneDomain {
			parts[i] = splitName(names[i])
		}
	}
	if len(hosts) == 1 { // there is nothing to tell it from, so its end will do
		n.short[hosts[0]] = strings.TrimLeft(strings.Join(parts[0][max(0, len(parts[0])-2):], ""), separators)
		return ""
	}
	before, after := sharedEnds(parts)
	if unexplained && before > 0 && strings.Trim(parts[0][before], separators+"0123456789") == "" {
		before--
	}
	for i, h := range hosts {
		n.short[h] = strings.TrimLeft(strings.Join(parts[i][before:len(parts[i])-after], ""), separators)
	}
	if before+after == 0 {
		return ""
	}
	first := parts[0]
	joint := first[before][:len(first[before])-len(strings.TrimLeft(first[before], separators))]
	return strings.Join(first[:before], "") + joint + "…" + strings.Join(first[len(first)-after:], "")
}

const separators = "-._"

// splitName cuts a name before each separator, and where a long word turns into a number.
func splitName(name string) (parts []string) {
	const longWord = 6
	start := 0
	for i := 1; i < len(name); i++ {
		turns := isDigit(name[i]) && !isDigit(name[i-1]) && i-start > longWord
		if turns || strings.IndexByte(separators, name[i]) >= 0 {
			parts, start = append(parts, name[start:i]), i
		}
	}
	return append(parts, name[start:])
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// sharedEnds counts the parts that all names begin and end with, leaving each at least one.
func sharedEnds(names [][]string) (before, after int) {
	allHave := func(part func([]string) string) bool {
		return !slices.ContainsFunc(names, func(name []string) bool { return before+after+1 >= len(name) || part(name) != part(names[0]) })
	}
	for allHave(func(name []string) string { return name[len(name)-1-after] }) {
		after++
	}
	for allHave(func(name []string) string { return name[before] }) {
		before++
	}
	return before, after
}

func domain(h *Host) string {
	_, rest, _ := strings.Cut(h.Name, ".")
	return rest
}

// withoutDomain gives the names' first labels, if these tell them apart.
func withoutDomain(hosts []*Host) []string {
	whole, labels, seen := make([]string, len(hosts)), make([]string, len(hosts)), map[string]bool{}
	for i, h := range hosts {
		whole[i], labels[i] = h.Name, h.Name
		if _, err := netip.ParseAddr(h.Name); err != nil && !strings.HasPrefix(h.Name, ".") {
			labels[i], _, _ = strings.Cut(h.Name, ".")
		}
		seen[labels[i]] = true
	}
	if len(seen) < len(hosts) {
		return whole
	}
	return labels
}
