package grid

import (
	"cmp"
	"slices"
	"strconv"

	"playhead/runner/lib/lists"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
)

const (
	numberWidth  = 7  // a breakpoint, a row's number and the playhead
	labelLeast   = 26 // what a row's name keeps when the hosts need room
	labelMost    = 96
	roomyPitch   = 7 // a glyph, a few characters about it, and an arrowhead
	tightPitch   = 5
	nameMost     = 16
	dividerWidth = 2
)

// column is a machine's, or with no host the fleet's.
type column struct {
	host  *state.Host
	name  string
	start int
	x     int // of the glyph
}

// layout is the columns of one play.
type layout struct {
	columns []column
	end     int
	label   int // where the first column may begin
	divider int // before the machines that are only delegates; 0 if there is none
	pitch   int
	bar     int // the width of the fleet's bar; 0 if every host has a column
	count   int // and of the count that follows it
	names   *state.Names
	pattern string // what the names leave out, if it must be said
	omitted int    // delegates without a column
}

func (l *layout) index(h *state.Host) int {
	return slices.IndexFunc(l.columns, func(c column) bool { return c.host == h })
}

func (l *layout) endOf(i int) int {
	if i+1 < len(l.columns) {
		return l.columns[i+1].start
	}
	return l.end
}

func (l *layout) width(h *state.Host) int {
	return max(min(textwidth.Of(l.names.Of(h)), nameMost)+2, l.pitch)
}

// everyHost finds the roomiest way to give each machine a column, or gives nil.
func (g *Grid) everyHost(p *state.Play, width int) (*layout, []*state.Host) {
	room := width - numberWidth - min(g.label+3, labelLeast) - dividerWidth
	if g.filter == nil && len(p.Members)*tightPitch > room {
		return nil, nil
	}
	hosts := slices.DeleteFunc(slices.Concat(p.Members, p.Delegates), func(h *state.Host) bool { return !h.Delegate && !g.filter.keepsHost(p, h) })
	if len(hosts)*tightPitch > room {
		return nil, nil
	}
	for _, l := range []*layout{
		{names: p.Names(state.Familiar), pitch: roomyPitch},
		{names: p.Names(state.Distinct), pitch: roomyPitch},
		{names: p.Names(state.Distinct), pitch: tightPitch},
	} {
		need := 0
		for _, h := range hosts {
			need += l.width(h)
		}
		familiar := l.names.Style == state.Familiar
		if need <= room && (!familiar || l.names.Widest <= nameMost && (l.names.Widest+2 <= roomyPitch || need <= width/2)) {
			return l, hosts
		}
	}
	return nil, nil
}

// isFleet reports whether a play has one column for all its hosts. A lone host keeps its own, whatever its delegates.
func (g *Grid) isFleet(p *state.Play, width int) bool {
	l, _ := g.everyHost(p, width)
	return l == nil && len(p.Members) > 1
}

func (g *Grid) layout(p *state.Play) *layout {
	if l := g.layouts[p]; l != nil {
		return l
	}
	l, hosts := g.everyHost(p, g.width)
	if l == nil {
		l, hosts = g.someHosts(p)
	} else {
		need, margin := dividerWidth, g.width/4
		for _, h := range hosts {
			need += l.width(h)
			if !h.Member() { // remarks may use a delegate's column
				margin -= l.width(h)
			}
		}
		left := g.width - numberWidth - need
		l.label = numberWidth + min(max(g.label+3, labelLeast/2), labelMost, left, max(labelLeast+14, left-margin))
	}
	if g.text != nil {
		l.label = g.text.labelWidth(g, p)
	}
	if l.names.Style == state.Distinct {
		l.pattern = l.names.Pattern
	}
	l.place(hosts)
	g.layouts[p] = l
	return l
}

func (l *layout) place(hosts []*state.Host) {
	x := l.label
	if l.bar > 0 {
		l.columns = append(l.columns, column{start: x, x: x + l.bar + 2})
		x += l.fleetWidth()
	}
	for _, h := range hosts {
		if !h.Member() && l.divider == 0 {
			l.divider, x = x, x+dividerWidth
		}
		c := column{host: h, name: paint.CutMiddle(l.names.Of(h), nameMost), start: x}
		c.x = x + 1 + min(2, max(0, textwidth.Of(c.name)-1)/2)
		if last := len(l.columns) - 1; last >= 0 { // each glyph has room for its suffix
			c.x = max(c.x, l.columns[last].x+l.pitch)
		}
		l.columns = append(l.columns, c)
		x += l.width(h)
	}
	l.end = x
}

func (l *layout) fleetWidth() int { return l.bar + l.count + 4 }

// someHosts lays out the fleet's column, and columns for the machines that are most worth a look.
func (g *Grid) someHosts(p *state.Play) (*layout, []*state.Host) {
	l := &layout{names: p.Names(state.Distinct), pitch: tightPitch}
	digits := len(strconv.Itoa(len(p.Members)))
	l.label = numberWidth + min(g.label+3, max(g.width*2/5-6, g.width*3/5-22, 12), labelMost)
	room := g.width - l.label
	if len(p.Members) > 1 {
		l.bar, l.count = min(max(g.width/10-3, 3), 16), 2+digits
		if g.width >= 110 {
			l.count += 1 + digits
		}
		room -= l.fleetWidth()
	}
	if g.width >= 140 {
		l.pitch = roomyPitch
	}
	var hosts []*state.Host
	divided := false
	for h := range g.needsAttention(p) {
		need := l.width(h)
		if !h.Member() && !divided {
			need += dividerWidth
		}
		if slices.Contains(hosts, h) {
			continue
		}
		if need > room && len(hosts) > 0 {
			break
		}
		hosts = append(hosts, h)
		room -= need
		divided = divided || !h.Member()
	}
	order := func(h *state.Host) int {
		if h.Member() {
			return h.Index
		}
		return len(p.Members) + slices.Index(p.Delegates, h)
	}
	slices.SortFunc(hosts, func(a, b *state.Host) int { return cmp.Compare(order(a), order(b)) })
	l.omitted = len(lists.Filter(p.Delegates, func(h *state.Host) bool { return !slices.Contains(hosts, h) }))
	return l, hosts
}
