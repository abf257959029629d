package grid

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"playhead/runner"
	"playhead/tui/internal/state"
)

// Filter keeps the rows and hosts that have a matching cell.
type Filter struct {
	Source string

	matches func(*runner.Cell) bool
	rows    map[*state.Row]*matched
	hosts   map[*state.Batch]*big.Int
}

// matched is a row's matching cells, as bits by host.
type matched struct {
	version int
	over    bool // its batch was, and so had nothing still to come
	cells   big.Int
}

var operator = regexp.MustCompile(`[=!]=|&&|\|\||[<>]|\w\(|^(status|host|task|role|module|delegate) *=|"`)

// NewFilter reads an expr, or text to look for in the names of hosts, tasks, roles and modules. What has an
// operator or a quoted string must be an expr, so that a typo in one is refused.
func NewFilter(source string) (*Filter, error) {
	matches, err := runner.CompileFilter(source)
	if err != nil && operator.MatchString(source) {
		return nil, err
	}
	if err != nil {
		text := strings.ToLower(source)
		matches = func(c *runner.Cell) bool {
			return c.Status == text || slices.ContainsFunc([]string{c.Host, c.Delegate, c.Task, c.Role, c.Module}, func(name string) bool {
				return strings.Contains(strings.ToLower(name), text)
			})
		}
	}
	return &Filter{Source: source, matches: matches}, nil
}

// SetFilter replaces the filter, and moves the cursor to something that it keeps. nil keeps everything.
func (g *Grid) SetFilter(f *Filter) {
	if g.filter, g.entries = f, nil; f == nil {
		return
	}
	f.rows, f.hosts = map[*state.Row]*matched{}, map[*state.Batch]*big.Int{}
	g.refresh()
	if p := g.Cursor(); p.Row == nil || p.Row.HasCells() && f.keepsCell(p.Row, p.Host) {
		return
	}
	for _, e := range g.entries {
		if m := f.rows[e.row]; m != nil && m.cells.Sign() != 0 {
			g.Select(state.Place{Row: e.row, Host: e.batch.Machines[m.cells.TrailingZeroBits()]})
			return
		}
	}
}

// Filter is the filter in force, or nil.
func (g *Grid) Filter() *Filter { return g.filter }

// update looks again at the rows that have changed, and reports whether any came or went.
func (f *Filter) update(run *state.Run) (changed bool) {
	if f == nil {
		return false
	}
	for _, b := range run.Batches {
		hosts := new(big.Int)
		for _, row := range b.Outline() {
			if !row.HasCells() {
				continue
			}
			m := f.rows[row]
			if m == nil || m.version != row.Version || m.over != b.Over {
				fresh := &matched{version: row.Version, over: b.Over}
				for _, h := range b.Members() {
					if f.test(row, h) {
						fresh.cells.SetBit(&fresh.cells, h.Index, 1)
					}
				}
				changed = changed || m == nil || m.cells.Sign() != fresh.cells.Sign()
				m, f.rows[row] = fresh, fresh
			}
			hosts.Or(hosts, &m.cells)
		}
		f.hosts[b] = hosts
	}
	return changed
}

func (f *Filter) test(row *state.Row, h *state.Host) bool {
	c, b, s := row.Cell(h), row.Batch, row.State(h)
	if s == state.None {
		return false
	}
	if s == state.Held {
		s = state.Coming
	}
	cell := runner.Cell{
		Host: h.Name, Task: row.Title, Module: row.Module, Role: row.Role, Play: b.Name, Tags: row.Tags,
		Groups: b.Groups[h.Name], Status: s.String(), Duration: c.Took,
	}
	turns := c.Outcomes(b)
	for _, t := range turns {
		one := cell
		if one.Result = t.Result; t.Delegate != nil {
			one.Delegate = t.Delegate.Name
		}
		if t.Item != nil {
			one.Item, one.Status, one.Duration = t.Item.Label, t.State.String(), t.Took
		}
		if f.matches(&one) {
			return true
		}
	}
	links := row.Links(h)
	for _, link := range links {
		if cell.Delegate = "?"; link.To != nil {
			cell.Delegate = link.To.Name
		}
		if len(turns) == 0 && f.matches(&cell) {
			return true
		}
	}
	return len(turns)+len(links) == 0 && f.matches(&cell)
}

func (f *Filter) keepsCell(row *state.Row, h *state.Host) bool {
	return f == nil || f.rows[row] == nil || h != nil && f.rows[row].cells.Bit(h.Index) == 1
}

func (f *Filter) keepsRow(row *state.Row) bool {
	return f == nil || f.rows[row] != nil && f.rows[row].cells.Sign() != 0 || slices.ContainsFunc(row.Inner, f.keepsRow)
}

func (f *Filter) keepsHost(b *state.Batch, h *state.Host) bool {
	return f == nil || f.hosts[b] != nil && f.hosts[b].Bit(h.Index) == 1
}
