package grid

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/tui/internal/state"
)

// group is hosts with the same history, in the order of the play.
type group []*state.Host

// group folds like hosts. In a row that is still under way only trouble and stops set a host apart, or
// the lines would come and go with every result. Hosts that delegate the selected task differently never fold.
func (g *Grid) group(p state.Place) {
	const liveRows = 8
	b := g.Batch()
	var live []*state.Row
	for _, row := range slices.Backward(b.Outline()) {
		if row.Live() && len(live) < liveRows {
			live = append(live, row)
		}
	}
	straggler := b.Straggler(g.clock)
	g.groups = g.groups[:0]
	index := map[uint64]int{}
	for _, h := range b.Members() {
		if !g.filter.keepsHost(b, h) {
			continue
		}
		if h == straggler.Host || len(g.apart) > 0 && g.apart[h.Name] || len(b.Hosts) <= fewHosts {
			g.groups = append(g.groups, group{h})
			continue
		}
		key := h.History
		for _, row := range live {
			c := row.Cell(h)
			if key -= row.Weight(c.State); c.Shown() == state.Held || c.Shown().Fatal() {
				key += row.Weight(c.Shown())
			}
		}
		if p.Row != nil {
			for _, link := range p.Row.Links(h) {
				if link.To != nil {
					key = key*31 + uint64(link.To.Index) + 1
				}
			}
		}
		if i, ok := index[key]; ok {
			g.groups[i] = append(g.groups[i], h)
		} else {
			index[key], g.groups = len(g.groups), append(g.groups, group{h})
		}
	}
}

// fewHosts is how many hosts are never folded.
const fewHosts = 8

func (g *Grid) groupOf(h *state.Host) int {
	return slices.IndexFunc(g.groups, func(hosts group) bool { return slices.Contains(hosts, h) })
}

// name writes the hosts as a range where they are one, and otherwise as the first and the last.
func (hosts group) name() string {
	first, last := hosts[0].Name, hosts[len(hosts)-1].Name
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
		if h.Name != fmt.Sprintf("%s%0*d%s", stem, len(from), low+i, rest) {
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
type tally struct {
	worst      state.State
	done, busy int
	oldest     *state.Host // of those at work
}

func (hosts group) tally(row *state.Row) tally {
	var t tally
	began := time.Duration(0)
	for _, h := range hosts {
		c := row.Cell(h)
		s := c.Shown()
		switch t.worst = max(t.worst, s); {
		case s.Busy():
			if t.busy++; t.oldest == nil || c.Began < began {
				t.oldest, began = h, c.Began
			}
		case s.Settled():
			t.done++
		}
	}
	return t
}
