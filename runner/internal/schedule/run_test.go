package schedule

import (
	"strings"
	"testing"

	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
)

func TestAPanicAmongHostsEndsTheRunInOrder(t *testing.T) {
	r := &Run{Config: config.Defaults(), Stream: emit.New("", nil, false)}
	r.Begin(t.Context(), nil, false)
	b := &batch{play: &play{Run: r}}
	b.fanOut([]*host{{name: "a"}, {name: "b"}}, true, nil, func(h *host, _ *permit) { panic("on " + h.name) })
	if fatal := r.fatal.Load(); fatal == nil || fatal.Exit != ExitCrashed || !strings.Contains(fatal.Error(), "run_test.go") || len(r.forks) > 0 {
		t.Errorf("the run ended with %v, and %d forks taken", fatal, len(r.forks))
	}
}

func TestTagsChooseTasks(t *testing.T) {
	for _, c := range []struct {
		only, skip, tags string
		want             bool
	}{
		{"all", "", "", true}, {"all", "", "never", false}, {"x", "", "never x", true}, {"x", "", "always", true},
		{"x", "always", "always", false}, {"tagged", "", "", false}, {"untagged", "", "", true}, {"tagged", "", "never x", false},
		{"all", "all", "always", true}, {"all", "all", "x", false}, {"all", "tagged", "x", false}, {"all", "untagged", "", false},
	} {
		r := &Run{Tags: strings.Fields(c.only), SkipTags: strings.Fields(c.skip)}
		if got := r.wanted(strings.Fields(c.tags)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
