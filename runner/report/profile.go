package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/textwidth"
)

// profile times the tasks, for the profile_tasks and timer callbacks. A task lasts until the next begins.
type profile struct {
	began, latest time.Time
	tasks         []*timedTask
	byPlace       map[string]*timedTask // the batches of a rollout share one
	current       *timedTask
}

type timedTask struct {
	name string
	took time.Duration
}

// lap ends the current task, and gives the line that stamps the moment.
func (p *profile) lap(now time.Time) string {
	last := now.Sub(p.latest)
	if p.current != nil {
		p.current.took += last
	}
	p.current, p.latest = nil, now
	return fmt.Sprintf("%s (%s)       %s", now.Format("Monday 02 January 2006  15:04:05 -0700"), stopwatch(last), stopwatch(now.Sub(p.began)))
}

func (p *profile) begin(name string, pos event.Pos) {
	key := pos.String() + " " + name
	if p.byPlace[key] == nil {
		p.byPlace[key] = &timedTask{name: name}
		p.tasks = append(p.tasks, p.byPlace[key])
	}
	p.current = p.byPlace[key]
}

func stopwatch(d time.Duration) string {
	return fmt.Sprintf("%d:%02d:%02d.%03d", int(d.Hours()), int(d.Minutes())%60, int(d.Seconds())%60, d.Milliseconds()%1000)
}

// stamp follows a task's header.
func (p *Plain) stamp(e event.Event) {
	if p.run.Style.Profile == "" {
		return
	}
	moment := p.profile.lap(e.Time)
	p.profile.begin(strings.TrimSpace(e.Task), p.rows[e.Row].Pos)
	if !p.run.Style.ProfileSummaryOnly {
		p.line(plain, p.filled(moment))
	}
}

// times follows the recap.
func (p *Plain) times(now time.Time) {
	if style := p.run.Style; style.Profile != "" {
		p.line(plain, p.filled(p.profile.lap(now)))
		p.line(plain, strings.Repeat("=", p.width()))
		for _, task := range p.profile.listed(style) {
			took := fmt.Sprintf(" %.2fs", task.took.Seconds())
			p.line(plain, task.name+" "+strings.Repeat("-", max(3, p.width()-textwidth.Of(task.name)-len(took)-1))+took)
		}
	}
	took := now.Sub(p.profile.began)
	if p.run.Style.Timer {
		p.line(plain, fmt.Sprintf("Playbook run took %d days, %d hours, %d minutes, %d seconds",
			int(took.Hours())/24, int(took.Hours())%24, int(took.Minutes())%60, int(took.Seconds())%60))
	}
}

func (p *profile) listed(style event.Style) []*timedTask {
	tasks := slices.Clone(p.tasks)
	switch style.Profile {
	case event.Ascending:
		slices.SortStableFunc(tasks, func(a, b *timedTask) int { return cmp.Compare(a.took, b.took) })
	case event.Descending:
		slices.SortStableFunc(tasks, func(a, b *timedTask) int { return cmp.Compare(b.took, a.took) })
	}
	if style.ProfileLimit > 0 {
		return tasks[:min(len(tasks), style.ProfileLimit)]
	}
	return tasks
}
