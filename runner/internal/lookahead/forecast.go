package lookahead

import (
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// After a task that sets variables, the first few unsure forecasts within the horizon are made again. Each stop makes
// them all again.
const (
	soon    = 3
	horizon = 100
)

// Forecaster sends the arrows of the tasks that have not begun. It is safe for concurrent use.
type Forecaster struct {
	previewer turn.Previewer
	stream    *emit.Stream
	on        atomic.Bool

	mu       sync.Mutex // guards the rest, and is held while forecasts are made
	batch    *outline.Batch
	latest   *outline.Step // the task that began last
	size     int           // of the batch, when its arrows were last sent
	begun    map[*outline.Step]bool
	forecast map[*outline.Step]forecast
}

// forecast is what was last said of a step.
type forecast struct {
	hosts  int
	unsure bool
}

// NewForecaster gives one that sends nothing until it is started.
func NewForecaster(previewer turn.Previewer, stream *emit.Stream) *Forecaster {
	return &Forecaster{previewer: previewer, stream: stream}
}

// Start turns the forecasts on.
func (f *Forecaster) Start() {
	if !f.on.Swap(true) {
		f.Refresh()
	}
}

// BeginBatch sends a batch's arrows.
func (f *Forecaster) BeginBatch(b *outline.Batch) {
	f.mu.Lock()
	f.batch, f.latest, f.size = b, nil, b.Size()
	f.begun, f.forecast = map[*outline.Step]bool{}, map[*outline.Step]forecast{}
	f.mu.Unlock()
	f.Refresh()
}

// Refresh sends the arrows of all coming tasks again, since what is known has changed.
func (f *Forecaster) Refresh() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.send(f.latest, math.MaxInt, func(Task) bool { return true })
}

// BeginTask ends a step's forecasts, and looks again at those that the task before it may have changed.
func (f *Forecaster) BeginTask(s *outline.Step) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.begun[s] {
		return
	}
	var writes Writes
	if f.latest != nil && f.on.Load() {
		writes.Add(f.latest.Node())
	}
	if size := s.Batch.Size(); size != f.size {
		f.size = size
		f.send(s, horizon+size, func(t Task) bool { return f.forecast[t.Step].hosts < len(t.Hosts) })
	} else if writes.Any() {
		left := soon
		f.send(s, horizon, func(t Task) bool {
			if !f.forecast[t.Step].unsure {
				return false
			}
			left--
			return left >= 0
		})
	}
	f.latest, f.begun[s] = s, true
}

// send looks at so many tasks, and forecasts the delegated ones that are wanted.
func (f *Forecaster) send(first *outline.Step, most int, wanted func(Task) bool) {
	if !f.on.Load() || f.batch == nil {
		return
	}
	var writes Writes
	for coming := range From(f.batch, first, ledger.Only(f.batch.Hosts, (*ledger.Host).Listed), &writes) {
		if most--; most < 0 {
			return
		}
		if HasArrows(coming.Step.Node()) && !f.begun[coming.Step] && wanted(coming) {
			f.sendArrows(coming, &writes)
		}
	}
}

func (f *Forecaster) sendArrows(coming Task, writes *Writes) {
	secrets := f.stream.Apart()
	t, _ := f.previewer.Using(secrets).Task(coming.Step, coming.Hosts) // the task itself reports a file that cannot be read
	if t == nil {
		return
	}
	t.Source = writes.Source
	var arrows Arrows
	for _, h := range t.Workers() {
		for _, item := range t.Items(h) {
			arrows.Add(item, false)
		}
	}
	unsure := slices.ContainsFunc(arrows.List, func(a event.Arrow) bool { return a.Maybe || a.Written != "" })
	f.forecast[coming.Step] = forecast{hosts: len(coming.Hosts), unsure: unsure}
	if len(arrows.List) == 1 && arrows.List[0].Delegate != "" {
		arrows.List[0].Always = isSameForAll(t.Unrendered(playbook.DelegateTo))
	}
	for i, arrow := range arrows.List {
		arrows.List[i].Delegate = secrets.HideDelegate(arrow.Delegate)
	}
	f.stream.Send(event.Event{Type: event.TypeForecast, Row: coming.Step.Row, Arrows: arrows.List})
}

// isSameForAll reports whether delegate_to is a plain name, or reads only the inventory's groups.
func isSameForAll(delegate any) bool {
	text, ok := delegate.(*templating.Text)
	if !ok || !text.IsTemplate() {
		return true
	}
	return !slices.ContainsFunc(templating.Names(text), func(path string) bool {
		return path != "groups" && !strings.HasPrefix(path, "groups.") && !strings.HasPrefix(path, "groups[")
	})
}
