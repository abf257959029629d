package tui

import (
	"io"
	"path/filepath"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/lib/git"
	"playhead/runner/lib/lists"
	"playhead/runner/project"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Home is the screen from which everything else starts: a directory's playbooks, runs and hosts. It only names commands,
// and keeps its place while they run.
type Home struct {
	window
	dir string
	ask func(question string) (string, error)

	project   project.Project
	git       git.Status
	runs      []listedRun
	everyDir  bool // the runs of other directories are listed too
	marked    int  // the number of a run to compare with
	inventory homeInventory

	playbookList, runList, hostList, variableList *list
	inventoryList                                 *list // open while it has the keys
	focus                                         *list
	beforePick                                    *list  // what had the keys before the inventories
	afterPick                                     func() // what waits for an inventory to be picked

	prompt  *homePrompt
	help    *pane.Viewer // nil unless it is shown
	command []string     // what the operator has chosen
}

// NewHome takes a function that asks for a password on the terminal. With onRuns it begins at the runs of every directory.
func NewHome(dir string, onRuns bool, ask func(question string) (string, error)) *Home {
	h := &Home{dir: dir, ask: ask, everyDir: onRuns}
	h.playbookList = newList("Playbooks", h.playbooksPage)
	h.runList = newList("Runs", h.runsPage)
	h.hostList = newList("Hosts", h.hostsPage)
	h.variableList = newList("Variables", h.variablesPage)
	h.inventoryList = newList("Inventories", h.inventoriesPage)
	h.focus = h.playbookList
	if onRuns {
		h.focus = h.runList
	}
	return h
}

// Show takes over the terminal, and gives the command line that the operator chose, or nil if they leave.
func (h *Home) Show(out io.Writer) ([]string, error) {
	h.theme = themeFor(out)
	h.command = nil
	h.project = project.Find(h.dir)
	if h.project.Problem != nil {
		h.say(paint.Red, h.project.Problem.Error())
	}
	for {
		if err := h.show(h, out); err != nil || h.screen.closedBy() != nil {
			return nil, err
		}
		if !h.inventory.needsTerminal {
			return h.command, nil
		}
		h.readInventoryInFull(out)
	}
}

// Init implements tea.Model. What may be slow comes in after the first frame.
func (h *Home) Init() tea.Cmd {
	return tea.Batch(h.readInventory(), readRuns, func() tea.Msg { return git.ReadStatus(h.dir) })
}

// View implements tea.Model. The screen paints for itself.
func (*Home) View() string { return "" }

// Update implements tea.Model.
func (h *Home) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case git.Status:
		h.git = msg
	case runsRead:
		h.takeRuns(msg)
	case hostsRead:
		h.takeHosts(msg)
	case tea.MouseMsg:
		h.mouse(msg)
	case tea.KeyMsg:
		keys := eachKey(msg)
		for i, key := range keys {
			if i > 0 {
				h.draw() // a key acts on what the one before it would have shown
			}
			h.typing.inWord = len(keys) > 2
			h.key(key)
		}
		h.typing.inWord = false
	default:
		h.update(msg)
	}
	h.screen.paint(h.draw().Render(h.theme))
	h.screen.setTitle(filepath.Base(h.dir) + " - playhead")
	return h, h.takeCommands()
}

// start leaves the screen for a command.
func (h *Home) start(args ...string) {
	h.command = args
	h.then(tea.Quit)
}

func (h *Home) confirmStart(what string, args ...string) {
	h.confirm(what, func() { h.start(args...) })
}

// playbooks lists those that the search leaves.
func (h *Home) playbooks() []project.Playbook {
	return lists.Filter(h.project.Playbooks, func(p project.Playbook) bool { return h.playbookList.keeps(p.Path, p.About) })
}

func (h *Home) playbooksPage(f pane.Focus) pane.Page {
	var page pane.Page
	var rows [][]paint.Span
	for _, p := range h.playbooks() {
		row := []paint.Span{paint.Plain.Text(p.Path), paint.Dim.Text(p.About)}
		if last, found := lists.Find(h.runs, func(r listedRun) bool { return r.Dir == h.dir && r.isOf(p.Path) }); found {
			row = append(row, last.spans()[:2]...)
			row = append(row, paint.Dim.Text(ago(last.Time)))
		}
		rows = append(rows, row)
	}
	for _, line := range table(rows, f.Width, 1) {
		page.Add(line...)
	}
	if len(h.project.Playbooks) == 0 {
		return page.Or(f.Width, "There is no playbook here. Enter starts the demo: a rolling deploy that needs no hosts of yours.")
	}
	return page.Or(f.Width, "None matches.")
}

func (h *Home) openPlaybook() {
	p, found := selected(h.playbookList, h.playbooks())
	switch {
	case len(h.project.Playbooks) == 0:
		h.start("demo")
	case found:
		h.withInventory(func() { h.start(slices.Concat([]string{"plan"}, h.inventory.flags(), []string{"--", p.Path})...) })
	}
}
