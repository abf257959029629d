package tui

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner"
	"playhead/runner/lib/lists"
	"playhead/templating"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// This file chooses and reads the home screen's inventory.

// homeInventory is the inventory that the home screen shows, and gives to what it starts.
type homeInventory struct {
	source    string // empty for the configured one
	isChosen  bool   // by the operator, or because there is no other
	isTrusted bool   // the operator has picked it, so its programs may run

	hosts   *runner.Hosts
	err     error
	release context.CancelFunc // of what the hosts were read with
	open    map[string]bool    // the groups that are unfolded

	needsTerminal bool // the screen is closing, so that it can be read in full
}

func (inv *homeInventory) sources() []string {
	if inv.source == "" {
		return nil
	}
	return []string{inv.source}
}

// flags is what a plan or a command needs to read the same.
func (inv *homeInventory) flags() (flags []string) {
	if inv.source != "" {
		flags = []string{"-i", inv.source}
	}
	if inv.hosts != nil && inv.hosts.AskedForVault {
		flags = append(flags, "--ask-vault-pass")
	}
	return flags
}

// isHeldBack reports whether picking the inventory would show more of it.
func (inv *homeInventory) isHeldBack() bool {
	return errors.Is(inv.err, runner.ErrProgram) || !inv.isTrusted && (errors.Is(inv.err, templating.ErrVault) || inv.hosts != nil && inv.hosts.Partial)
}

// inventories begins with "" if one is configured.
func (h *Home) inventories() []string {
	if h.project.Configured == nil {
		return h.project.Inventories
	}
	others := lists.Filter(h.project.Inventories, func(source string) bool { return !slices.Equal(h.project.Configured, []string{source}) })
	return append([]string{""}, others...)
}

func (h *Home) inventoryName(source string) string {
	return cmp.Or(source, strings.Join(h.project.Configured, ", "), "none")
}

type hostsRead struct {
	source string
	hosts  *runner.Hosts
	err    error
}

// readInventory runs no program. Of several inventories none is taken unasked, unless it is the configured one.
func (h *Home) readInventory() tea.Cmd {
	inv, all := &h.inventory, h.inventories()
	if !inv.isChosen && (len(all) == 1 || h.project.Configured != nil) {
		inv.source, inv.isChosen = all[0], true
	}
	if !inv.isChosen || inv.isTrusted {
		return nil
	}
	ctx, source, sources := inv.renew(), inv.source, inv.sources()
	return func() tea.Msg {
		hosts, err := runner.ReadHosts(ctx, sources, nil)
		return hostsRead{source, hosts, err}
	}
}

func (inv *homeInventory) renew() (ctx context.Context) {
	if inv.release != nil {
		inv.release()
	}
	ctx, inv.release = context.WithCancel(context.Background())
	return ctx
}

func (h *Home) takeHosts(read hostsRead) {
	inv := &h.inventory
	if read.source != inv.source || inv.isTrusted || errors.Is(read.err, context.Canceled) {
		return
	}
	inv.hosts, inv.err = read.hosts, read.err
}

// readInventoryInFull is for when the screen is closed, since a program or a question may need the terminal.
func (h *Home) readInventoryInFull(out io.Writer) {
	inv := &h.inventory
	inv.needsTerminal, inv.isTrusted = false, true
	_, _ = io.WriteString(out, h.theme.Print([]paint.Line{{paint.Dim.Text("Reading " + h.inventoryName(inv.source) + "…")}}))
	inv.hosts, inv.err = runner.ReadHosts(inv.renew(), inv.sources(), h.ask)
}

func (h *Home) listedInventories() []string {
	return lists.Filter(h.inventories(), func(source string) bool { return h.inventoryList.keeps(h.inventoryName(source)) })
}

func (h *Home) inventoriesPage(f pane.Focus) pane.Page {
	var page pane.Page
	for i, source := range h.listedInventories() {
		line := paint.Line{paint.Plain.Text(h.inventoryName(source))}
		if source == "" {
			line = append(line, paint.Dim.Text("   configured"))
		}
		if source == h.inventory.source && h.inventory.isChosen {
			page.Anchor = i
		}
		page.Add(line...)
	}
	return page.Or(f.Width, "None was found. Name one in ansible.cfg, or give -i to playhead plan.")
}

func (h *Home) offerInventories() {
	if h.focus != h.inventoryList {
		h.beforePick = h.focus
	}
	h.focus, h.afterPick = h.inventoryList, nil
	h.inventoryList.Reset()
}

// withInventory first has the operator pick one, if there is a choice and none was made.
func (h *Home) withInventory(do func()) {
	if h.inventory.isChosen || len(h.inventories()) == 0 {
		do()
		return
	}
	h.offerInventories()
	h.afterPick = do
	h.say(paint.Yellow, "First pick an inventory.")
}

func (h *Home) pickInventory() {
	source, found := selected(h.inventoryList, h.listedInventories())
	if !found {
		return
	}
	inv := &h.inventory
	*inv = homeInventory{source: source, isChosen: true, release: inv.release}
	h.focus = h.beforePick
	h.hostList.Reset()
	if h.afterPick != nil {
		h.then(h.readInventory())
		h.afterPick()
		return
	}
	inv.needsTerminal = true
	h.then(tea.Quit)
}
