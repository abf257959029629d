package tui

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/tui/internal/paint"
)

// estate is the run that lab/estate writes: 300 long names, 400 like tasks in 8 roles, three failures and one message.
func estate() (events []*packed) {
	add := func(e event.Event) { events = append(events, pack(&e)) }
	play := &event.Play{Name: "Converge the production estate", Playbook: "site.yml"}
	for n := 1; n <= 300; n++ {
		play.Hosts = append(play.Hosts, fmt.Sprintf("prod-shop-app-%03d.eu-west-1.example.test", n))
	}
	var rows []event.Row
	for i := range 400 {
		role := 1000 + i/50
		if i%50 == 0 {
			rows = append(rows, event.Row{ID: role, Kind: event.RowRole, Name: fmt.Sprint("hardening_cis_level_", i/50)})
		}
		name := fmt.Sprintf("HARDENING_CIS | Section %d.%d | Ensure that the configuration is right for item %d", i%50/10+1, i%10, i+1)
		rows = append(rows, event.Row{ID: i + 1, Parent: role, Kind: event.RowTask, Name: name})
	}
	add(event.Event{Type: event.TypePlay, Play: play, Rows: rows})
	for task := 1; task <= 400; task++ {
		for i, host := range play.Hosts {
			e, n := event.Event{Type: event.TypeResult, Row: task, Host: host, Status: event.OK}, i+1
			say := func(rare bool, rarely, usually string) {
				e.Result, _ = json.Marshal(map[string]string{"msg": map[bool]string{true: rarely, false: usually}[rare]})
			}
			switch fails := slices.Contains([]int{17, 101, 244}, n); {
			case fails && task > 231:
				continue
			case fails && task == 231:
				e.Status = event.Failed
				say(n == 244, "no such user: certs", "no space left on device")
			case task == 221:
				e.Delegate = fmt.Sprintf("prod-edge-lb-0%d.fra.example.test", 1+n%2)
			case task == 399:
				e.Detail = &event.Detail{Show: true}
				say(n%50 == 7, "ACTION REQUIRED: reboot", "nothing to do")
			}
			add(e)
		}
	}
	add(event.Event{Type: event.TypeEnd, Exit: new(event.ExitFailed)})
	return events
}

func TestTheEstateIsReadAtAGlance(t *testing.T) {
	events := estate()
	for _, size := range []tea.WindowSizeMsg{{Width: 80, Height: 24}, {Width: 120, Height: 40}, {Width: 220, Height: 60}} {
		m := newModel(nil, paint.Theme{Bare: true})
		m.take(delivery{events, true})
		expect := func(msg tea.Msg, wanted ...string) {
			m.Update(msg)
			for _, want := range wanted {
				if !regexp.MustCompile(want).MatchString(m.View()) {
					t.Errorf("%s is not in\n%s", want, m.View())
				}
			}
		}
		expect(size, `prod-shop-app-….eu-west-1.example.test`, `all 300 +017 +101 +244 +┆ +lb-01 +lb-02`, `✓ 150 ─.*▶◆`,
			`231 +… Section 4.0 ….* 231 +━+ ✗ 3 +✗ +✗ +✗`, `017, 101 no space left on device`, `244 no such user: certs`)
		expect(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("]")}, `007, 057, 107, 157, 207, 257 +ACTION REQUIRED: reboot`)
	}
}
