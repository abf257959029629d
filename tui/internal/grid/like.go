package grid

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/state"
)

// group is hosts that look the same on the screen, in the order of the play.
type group []*state.Host

// group folds the hosts that are alike in the columns in view, and puts those in trouble first. In a row that is
// still under way only trouble and stops set a host apart, or the lines would come and go with every result. Hosts
// that delegate the selected task differently never fold.
func (g *Grid) group(cursor state.Place) {
	p := g.Play()
	hosts := g.members(p)
	keys := make([]uint64, len(hosts))
	mix := func(i int, n uint64) { keys[i] = (keys[i] ^ n) * 0x9e3779b97f4a7c15 }
	for _, row := range g.columns(p).rows {
		live, summarised := row.Live(), g.summarises(row)
		for i, h := range hosts {
			s := row.Cell(h).Shown()
			if summarised {
				s = row.Worst(h)
			}
			if live && s != state.Held && !s.Fatal() {
				s = state.None
			}
			mix(i, uint64(s)+1)
		}
	}
	straggler := p.Straggler(g.clock).Host
	g.groups = g.groups[:0]
	index := map[uint64]int{}
	for i, h := range hosts {
		for _, to := range cursor.Row.Delegates(h) {
			mix(i, maphash.String(seed, to.Name))
		}
		if cursor.Row != nil && len(cursor.Row.MessageGroups()) > 1 {
			mix(i, maphash.String(seed, cursor.Row.Cell(h).Summary(p)))
		}
		if h.LeftAt != nil {
			mix(i, maphash.String(seed, h.LeftAt.Cell(h).Summary(p))+uint64(h.LeftAt.ID))
		}
		at, known := index[keys[i]]
		switch {
		case h == straggler || len(g.apart) > 0 && g.apart[h.Name] || len(p.Members) <= fewHosts:
			g.groups = append(g.groups, group{h})
		case known:
			g.groups[at] = append(g.groups[at], h)
		default:
			index[keys[i]], g.groups = len(g.groups), append(g.groups, group{h})
		}
	}
	if len(p.Members) > fewHosts {
		slices.SortStableFunc(g.groups, func(a, b group) int { return b.urgency(straggler) - a.urgency(straggler) })
	}
}

var seed = maphash.MakeSeed()

func (hosts group) urgency(straggler *state.Host) int {
	switch h := hosts[0]; {
	case h.LeftAt != nil, h.At != nil && h.At.Cell(h).Shown().Fatal():
		return 2
	case h == straggler:
		return 1
	}
	return 0
}

// leadersDown lists the machine that the cursor goes to for each line, hosts down.
func (g *Grid) leadersDown() (hosts []*state.Host) {
	cursor := g.Cursor()
	g.group(cursor)
	for _, like := range g.groups {
		if slices.Contains(like, cursor.Host) {
			hosts = append(hosts, cursor.Host)
		} else {
			hosts = append(hosts, like[0])
		}
	}
	return append(hosts, g.Play().Delegates...)
}

// fewHosts is how many hosts are never folded.
const fewHosts = 8

func (g *Grid) groupOf(h *state.Host) int {
	return slices.IndexFunc(g.groups, func(hosts group) bool { return slices.Contains(hosts, h) })
}

// name writes the hosts as a range where they are one, and otherwise as the first and the last.
func (hosts group) name(names *state.Names) string {
	first, last := names.Of(hosts[0]), names.Of(hosts[len(hosts)-1])
	if len(hosts) == 1 {
		return first
	}
	stem, from, rest := splitNumber(first)
	lastStem, to, lastRest := splitNumber(last)
	if from == "" || to == "" || stem != lastStem || rest != lastRest {
		return first + " …"
	}
	low, _ := strconv.Atoi(from)
	for i, h := range hosts {
		if names.Of(h) != fmt.Sprintf("%s%0*d%s", stem, len(from), low+i, rest) {
			return stem + from + "…" + to + rest
		}
	}
	return stem + "[" + from + ":" + to + "]" + rest
}

// splitNumber finds the last number before a name's first dot, or the last of an address.
func splitNumber(name string) (stem, number, rest string) {
	const digits = "0123456789"
	head, _, _ := strings.Cut(name, ".")
	if strings.Trim(name, digits+".") == "" {
		head = name
	}
	end := strings.LastIndexAny(head, digits) + 1
	stem = strings.TrimRight(name[:end], digits)
	return stem, name[len(stem):end], name[end:]
}

// tally is how a group stands at one row.
func (hosts group) tally(row *state.Row) (counts state.Counts) {
	for _, h := range hosts {
		counts[row.Cell(h).Shown()]++
	}
	return counts
}
