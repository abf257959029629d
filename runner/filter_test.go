package runner

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func TestFilter(t *testing.T) {
	cell := &Cell{Host: "web1", Delegate: "lb1", Groups: []string{"web"}, Item: "a", Status: "failed", Duration: 2 * time.Second, Result: json.RawMessage(`{"rc": 3}`)}
	for source, want := range map[string]bool{
		`status == "failed" && delegated`: true,
		`"web" in groups && item == "a"`:  true,
		`result.rc == 3`:                  true,
		`result.stat.exists`:              false,
		`duration > 2.5`:                  false,
	} {
		if matches, err := CompileFilter(source); err != nil || matches(cell) != want {
			t.Errorf("%s: want %v; the error is %v", source, want, err)
		}
	}
	for source, want := range map[string]string{
		`vars.port == 1`:  "cannot read 'vars'",
		`facts.os == 1`:   "cannot read 'facts'",
		`args.path == ""`: "cannot read 'args'",
		`hots == "web1"`:  "did you mean 'host'?",
	} {
		if _, err := CompileFilter(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %s", source, err, want)
		}
	}
}
