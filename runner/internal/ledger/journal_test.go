package ledger

import (
	"os"
	"path/filepath"
	"testing"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// bench is a ledger with one host, whose journal the test can spoil.
type bench struct {
	*Ledger
	t    testing.TB
	path string
}

func newBench(t testing.TB) *bench {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	path := filepath.Join(t.TempDir(), "journal")
	journal, err := Create(path, []byte("header"), nil, func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	return &bench{New(&vars.Store{}, emit.New("", nil, false), journal, nil), t, path}
}

func (b *bench) cell(step event.StepKey) *Cell {
	return &Cell{Host: b.Host("a"), Step: step, Node: &playbook.Node{}, Slow: true}
}

func (b *bench) run(step event.StepKey) {
	c := b.cell(step)
	b.Begin(Begun{Step: step, Changes: true}, []*Host{c.Host})
	b.Sending(c, "")
	b.Commit(c, &Turn{Effects: &Effects{Vars: templating.DictOf("last", string(step))}, Event: b.stream.Mask(event.Event{Type: event.TypeResult})})
	b.Finish(c, nil)
}

// resume opens a copy of the journal as far as it had been written.
func (b *bench) resume(text []byte) (*bench, error) {
	path := filepath.Join(b.t.TempDir(), "journal")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		b.t.Fatal(err)
	}
	stored, err := Open(path)
	if err != nil {
		return nil, err
	}
	journal, past, err := stored.Continue(nil, nil, func(err error) { b.t.Error(err) })
	if err != nil {
		stored.Close()
		return nil, err
	}
	b.t.Cleanup(func() { journal.Close(false) })
	return &bench{New(&vars.Store{}, emit.New("", nil, false), journal, past), b.t, path}, nil
}

func (b *bench) written() []byte {
	b.journal.write()
	text, _ := os.ReadFile(b.path)
	return text
}

func TestAJournalThatIsCutAnywhereGivesOnlyWholeTruths(t *testing.T) {
	b := newBench(t)
	defer b.journal.Close(false)
	header := len(b.written())
	steps := []event.StepKey{"one.1", "two.1"}
	for _, step := range steps {
		b.run(step)
	}
	text, before := b.written(), 0
	for cut := header; cut <= len(text); cut = min(cut+13, max(cut+1, len(text))) {
		resumed, err := b.resume(text[:cut])
		if err != nil {
			t.Fatalf("cut at %d of %d: %v", cut, len(text), err)
		}
		progress := 0
		for _, step := range steps {
			if resumed.Recall(resumed.cell(step), Mark{}) {
				progress += 2
			} else if resumed.InFlight(resumed.cell(step), "") {
				progress++
			}
		}
		if progress < before || cut == len(text) && progress != 4 {
			t.Fatalf("cut at %d of %d, it has got to %d after %d", cut, len(text), progress, before)
		}
		before = progress
	}
}

func TestAfterAPowerCutWhatTheDiskMayHaveLostIsInDoubt(t *testing.T) {
	for name, c := range map[string]struct {
		boot   string
		closed bool
		doubts []bool
	}{
		"a kill":            {boot: bootID(), doubts: []bool{false, false}},
		"a power cut":       {boot: "another", doubts: []bool{true, false}},
		"an end, then boot": {boot: "another", closed: true, doubts: []bool{false, false}},
	} {
		b := newBench(t)
		b.journal.add(&entry{Sitting: &attemptEntry{Boot: c.boot}})
		b.run("one.1")
		if c.closed {
			b.journal.add(&entry{Closed: true})
		}
		resumed, err := b.resume(b.written())
		b.journal.Close(false)
		if err != nil || !resumed.Recall(resumed.cell("one.1"), Mark{}) {
			t.Fatalf("%s: the finished task is forgotten: %v", name, err)
		}
		for i, step := range []event.StepKey{"two.1", "three.1"} {
			if got := resumed.InFlight(resumed.cell(step), ""); got != c.doubts[i] {
				t.Errorf("%s: %s is in doubt: %v", name, step, got)
			}
		}
	}
}

func TestATaskIsSentOnlyOnceTheOneBeforeItIsOnDisk(t *testing.T) {
	b := newBench(t)
	defer b.journal.Close(false)
	for _, step := range []event.StepKey{"one.1", "two.1", "three.1"} {
		earlier := max(1, b.journal.began["a"])
		b.run(step)
		if durable := serial(b.journal.durable.Load()); durable < earlier {
			t.Errorf("%s was sent with %d entries on disk, not %d", step, durable, earlier)
		}
	}
}

func FuzzJournal(f *testing.F) {
	b := newBench(f)
	b.run("one.1")
	f.Add(b.written())
	b.journal.Close(false)
	f.Fuzz(func(t *testing.T, text []byte) {
		resumed, err := (&bench{t: t}).resume(text)
		if err == nil && resumed.Recall(resumed.cell("two.1"), Mark{}) {
			t.Error("a task that never ran is taken as finished")
		}
	})
}
