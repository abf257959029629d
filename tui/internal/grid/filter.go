package grid

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"playhead/runner"
	"playhead/runner/state"
)

// Filter keeps the rows and hosts that have a matching cell.
type Filter struct {
	Source string
	Text   string // what is looked for, in lower case, if Source is no expr

	matches func(*runner.Cell) bool
	rows    map[*state.Row]*matched
	hosts   map[*state.Play]*big.Int
}

// matched is a row's matching cells, as bits by host.
type matched struct {
	version int
	over    bool // its play was, and so had nothing still to come
	cells   big.Int
}

var operator = regexp.MustCompile(`[=!]=|&&|\|\||[<>]|\w\(|^(status|host|task|role|module|delegate) *=|"`)

// NewFilter reads an expr, or text to look for in the names of hosts, tasks, roles and modules, and in messages, output and diffs. What has an
// operator or a quoted string must be an expr, so that a typo in one is refused.
func NewFilter(source string) (*Filter, error) {
	matches, err := runner.CompileFilter(source)
	if err != nil && operator.MatchString(source) {
		return nil, err
	}
	text := ""
	if err != nil {
		text = strings.ToLower(source)
		matches = func(c *runner.Cell) bool {
			return c.Status == text || slices.ContainsFunc([]string{c.Host, c.Delegate, c.Task, c.Role, c.Module}, func(name string) bool {
				return strings.Contains(strings.ToLower(name), text)
			})
		}
	}
	return &Filter{Source: source, Text: text, matches: matches}, nil
}

// SetFilter replaces the filter, and moves the cursor to something that it keeps. nil keeps everything.
func (g *Grid) SetFilter(f *Filter) {
	g.filter = f
	if f == nil {
		return
	}
	f.rows, f.hosts = map[*state.Row]*matched{}, map[*state.Play]*big.Int{}
	g.refresh()
	if p := g.Cursor(); p.Row == nil || p.Row.HasCells() && f.rows[p.Row] != nil && f.keepsCell(p.Row, p.Host) {
		return
	}
	for _, e := range g.entries {
		if m := f.rows[e.row]; m != nil && m.cells.Sign() != 0 {
			g.Select(state.Place{Row: e.row, Host: e.play.Members[m.cells.TrailingZeroBits()]})
			return
		}
	}
}

// Filter is the filter in force, or nil.
func (g *Grid) Filter() *Filter { return g.filter }

// update looks again at the rows that have changed.
func (f *Filter) update(run *state.Run) {
	if f == nil {
		return
	}
	for _, p := range run.Plays {
		hosts := new(big.Int)
		for _, row := range p.Outline() {
			if !row.HasCells() {
				continue
			}
			m := f.rows[row]
			if m == nil || m.version != row.Version || m.over != p.Over {
				fresh := &matched{version: row.Version, over: p.Over}
				for _, h := range p.Members {
					if f.test(row, h) {
						fresh.cells.SetBit(&fresh.cells, h.Index, 1)
					}
				}
				m, f.rows[row] = fresh, fresh
			}
			hosts.Or(hosts, &m.cells)
		}
		f.hosts[p] = hosts
	}
}

func (f *Filter) test(row *state.Row, h *state.Host) bool {
	c, p, s := row.Cell(h), row.Play, row.State(h)
	if s == state.None {
		return false
	}
	if f.Text != "" && c.Mentions(p, f.Text) {
		return true
	}
	if s == state.Held {
		s = state.Coming
	}
	cell := runner.Cell{
		Host: h.Name, Task: row.Title, Module: row.Module, Role: row.Role, Play: p.Name, Tags: row.Tags,
		Groups: h.Groups, Status: s.String(), Duration: c.Took,
	}
	turns := c.Outcomes(p)
	for _, t := range turns {
		one := cell
		if f.Text == "" {
			one.Result = t.Whole().Result
		}
		one.Delegate = t.Delegate.NameOr("")
		if t.Item != nil {
			one.Item = t.Item.Label
			one.Status = t.State.String()
			one.Duration = t.Took
		}
		if f.matches(&one) {
			return true
		}
	}
	links := row.Links(h)
	for _, link := range links {
		cell.Delegate = link.To.NameOr("?")
		if len(turns) == 0 && f.matches(&cell) {
			return true
		}
	}
	return len(turns)+len(links) == 0 && f.matches(&cell)
}

func (f *Filter) keepsCell(row *state.Row, h *state.Host) bool {
	return f == nil || f.rows[row] == nil || h.Member() && f.rows[row].cells.Bit(h.Index) == 1
}

func (f *Filter) keepsRow(row *state.Row) bool {
	return f == nil || f.rows[row] != nil && f.rows[row].cells.Sign() != 0 || slices.ContainsFunc(row.Inner, f.keepsRow)
}

func (f *Filter) keepsHost(p *state.Play, h *state.Host) bool {
	return f == nil || h.Member() && f.hosts[p] != nil && f.hosts[p].Bit(h.Index) == 1
}
