package inventory

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/lib/fnmatch"
	"playhead/runner/lib/pyregexp"
	"playhead/templating"
)

// Match returns the hosts of a pattern such as "web:&prod:!web[0]", in Ansible's order.
// The implicit localhost matches only by name. A part that matches nothing gets a warning.
func (inv *Inventory) Match(pattern string) ([]string, error) {
	return inv.match(pattern, inv.mismatch)
}

// Find is Match for a pattern that may well match nothing.
func (inv *Inventory) Find(pattern string) ([]string, error) {
	return inv.match(pattern, func(string) error { return nil })
}

// Hostnames answers the inventory_hostnames lookup. As in Ansible, it knows only what the variable groups says, which
// decides the order of its hosts, and a bad pattern matches nothing.
func (inv *Inventory) Hostnames(patterns []string) []string {
	groups := inv.Groups()
	flat := inv.flat.Load()
	if flat == nil || flat.listing != groups {
		flat = &Inventory{tree: newTree(false, false), listing: groups}
		for name, members := range groups.All() {
			g := flat.group(templating.Str(name))
			for _, member := range members.([]any) {
				h, _ := flat.host(templating.Str(member), "")
				g.add(h)
			}
		}
		inv.flat.Store(flat)
	}
	hosts, _ := flat.Find(JoinPatterns(patterns))
	return hosts
}

// JoinPatterns makes one pattern of a list, in which each may have its own separator.
func JoinPatterns(patterns []string) string {
	var joined strings.Builder
	for _, pattern := range patterns {
		for _, part := range splitPattern(pattern) {
			joined.WriteString(part + ",")
		}
	}
	return joined.String()
}

func (inv *Inventory) mismatch(name string) error {
	message := "the pattern '" + name + "' matches no host or group" + inv.nearest(name)
	if inv.options.Mismatch != nil {
		return inv.options.Mismatch(message)
	}
	inv.warn(message)
	return nil
}

func (inv *Inventory) match(pattern string, mismatch func(name string) error) ([]string, error) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	parts := splitPattern(pattern)
	isFilter := func(part string) bool { return part[0] == '&' || part[0] == '!' }
	unions := slices.DeleteFunc(slices.Clone(parts), isFilter)
	if len(unions) == 0 && len(parts) > 0 {
		unions = []string{allName}
	}
	var hosts []*host
	for _, part := range unions {
		if h := inv.hosts[part]; h != nil {
			hosts = append(hosts, h)
			continue
		}
		matched, err := inv.matchPart(part, mismatch)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, matched...)
	}
	for _, part := range parts {
		if !isFilter(part) {
			continue
		}
		if len(part) == 1 { // as when a variable after it is empty
			return nil, fmt.Errorf("the pattern has a '%s' with no host or group after it", part)
		}
		matched, err := inv.matchPart(part[1:], mismatch)
		if err != nil {
			return nil, err
		}
		named := make(map[*host]bool, len(matched))
		for _, h := range matched {
			named[h] = true
		}
		hosts = slices.DeleteFunc(hosts, func(h *host) bool { return named[h] == (part[0] == '!') })
	}
	names := make([]string, 0, len(hosts))
	seen := make(map[*host]bool, len(hosts))
	for _, h := range hosts {
		if !seen[h] {
			seen[h], names = true, append(names, h.name)
		}
	}
	return names, nil
}

// splitPattern splits at commas or, only if there are none, at colons.
func splitPattern(pattern string) (parts []string) {
	pattern = strings.TrimSpace(pattern)
	switch name, _ := splitPort(pattern); {
	case strings.Contains(pattern, ","):
		parts = strings.Split(pattern, ",")
	case name != pattern || isIPv6(pattern):
		parts = []string{pattern}
	default:
		parts = splitOutsideBrackets(pattern)
	}
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

// subscript is [first] or, with both ends included, [first:last].
type subscript struct{ first, last int }

func cutSubscript(part string) (name string, s *subscript) {
	open := strings.LastIndexByte(part, '[')
	if open < 1 || part[0] == '~' || !strings.HasSuffix(part, "]") {
		return part, nil
	}
	inside := part[open+1 : len(part)-1]
	if index, err := strconv.Atoi(inside); err == nil {
		return part[:open], &subscript{first: index}
	}
	from, to, _ := strings.Cut(strings.Replace(inside, "-", ":", 1), ":")
	if to == "" {
		to = strconv.Itoa(maxHosts)
	}
	first, firstErr := strconv.ParseUint(from, 10, 31)
	last, lastErr := strconv.ParseUint(to, 10, 31)
	if firstErr != nil || lastErr != nil {
		return part, nil
	}
	return part[:open], &subscript{int(first), int(last)}
}

func (inv *Inventory) matchPart(part string, mismatch func(string) error) ([]*host, error) {
	name, s := cutSubscript(part)
	hosts, err := inv.matchName(name, mismatch)
	if s == nil || len(hosts) == 0 {
		return hosts, err
	}
	if s.last != 0 {
		end := min(s.last+1, len(hosts))
		return hosts[min(s.first, end):end], nil
	}
	if s.first < 0 {
		s.first += len(hosts)
	}
	if s.first < 0 || s.first >= len(hosts) {
		return nil, fmt.Errorf("the pattern '%s' is out of range: '%s' has %d hosts", part, name, len(hosts))
	}
	return hosts[s.first : s.first+1], nil
}

func (inv *Inventory) matchName(name string, mismatch func(string) error) (hosts []*host, err error) {
	var groups []*group
	var named []*host
	if strings.HasPrefix(name, "~") || fnmatch.IsPattern(name) {
		if groups, named, err = inv.search(name); err != nil {
			return nil, err
		}
	} else {
		if g := inv.groups[name]; g != nil {
			groups = []*group{g}
		}
		if h := inv.hosts[name]; h != nil && (groups == nil || strings.Contains(name, ".")) {
			named = []*host{h}
		}
	}
	for _, g := range groups {
		hosts = append(hosts, inv.members(g)...)
	}
	hosts = append(hosts, named...)
	if len(hosts) == 0 && IsLoopback(name) {
		return []*host{inv.local(name)}, nil
	}
	if len(hosts) == 0 && groups == nil {
		return nil, mismatch(name)
	}
	return hosts, nil
}

func (inv *Inventory) nearest(name string) string {
	var known []string
	for _, g := range inv.groupOrder {
		known = append(known, g.name)
	}
	for _, h := range inv.hostOrder {
		known = append(known, h.name)
	}
	return strings.TrimSuffix("; "+templating.DidYouMean(name, known), "; ")
}

// search finds the groups and hosts whose names match a wildcard or a ~regex.
func (inv *Inventory) search(pattern string) (groups []*group, hosts []*host, err error) {
	matches := func(name string) bool { return fnmatch.Match(pattern, name) }
	if expression, isRegex := strings.CutPrefix(pattern, "~"); isRegex {
		var compiled *pyregexp.Regexp
		compiled, err = pyregexp.Compile(expression, 0)
		matches = func(name string) bool {
			var match *pyregexp.Match
			if err == nil {
				match, err = compiled.Match(name)
			}
			return match != nil
		}
	}
	for _, g := range inv.groupOrder {
		if matches(g.name) {
			groups = append(groups, g)
		}
	}
	for _, h := range inv.hostOrder {
		if matches(h.name) {
			hosts = append(hosts, h)
		}
	}
	return groups, hosts, err
}
