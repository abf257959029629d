package grid

import (
	"strings"
	"testing"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
)

func TestANameLosesWhatItsNeighboursShare(t *testing.T) {
	for _, c := range []struct{ name, beside, want string }{
		{"CIS | Section 3.0 | Ensure that the configuration is right for item 221", "CIS | Section 3.1 | Ensure that the configuration is right for item 222", "… Section 3.0 … for item 221"},
		{"ANSISTRANO | GIT | Update remote repository", "ANSISTRANO | GIT | Export a copy", "… Update remote repository"},
		{"Write /etc/nginx/sites-available/shop.conf", "Restart", "Write /etc/nginx/s…shop.conf"},
	} {
		if got := cutShared(c.name, []string{c.beside}, 28); got != c.want {
			t.Errorf("%q is cut to %q", c.name, got)
		}
	}
}

func TestThreeLongNamesKeepTheirArrowsInEightyColumns(t *testing.T) {
	hosts := []string{"prod-shop-app-017.eu-west-1.example.test", "prod-shop-app-101.eu-west-1.example.test", "prod-shop-app-244.eu-west-1.example.test"}
	run := state.New()
	run.Fold(&event.Event{Type: event.TypePlay, Play: &event.Play{Hosts: hosts}, Rows: []event.Row{{ID: 1, Kind: event.RowTask, Name: strings.Repeat("Drain ", 12)}}})
	run.Fold(&event.Event{Type: event.TypeForecast, Row: 1, Arrows: []event.Arrow{{Hosts: hosts, Delegate: "prod-edge-lb-01.fra.example.test"}}})
	canvas, _ := Print(run, 80, 0)
	drawn := canvas.Render(paint.Theme{Bare: true})
	for _, want := range []string{"prod-shop-app-….eu-west-1.example.test", "017    101    244   ┆  lb-01", "○╌╌╌╌╌╌○╌╌╌╌╌╌○", "▷◇"} {
		if !strings.Contains(drawn, want) {
			t.Errorf("%q is not in\n%s", want, drawn)
		}
	}
}
