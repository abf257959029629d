package debug

import (
	"slices"
	"testing"
	"time"

	"playhead/runner/event"
	"playhead/templating"
)

func TestAPathIsReadAsItIsWritten(t *testing.T) {
	for text, want := range map[string]path{
		"app": {"app"}, "app.cache.size": {"app", "cache", "size"}, `users[0]['ssh key']["a.b"]`: {"users", "0", "ssh key", "a.b"},
		"": nil, "1a": nil, "a.": nil, "a[b]": nil, "a | length": nil,
	} {
		if got, err := parsePath(text); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func FuzzPath(f *testing.F) {
	f.Add(`users[0]['ssh key'].a-b`)
	f.Fuzz(func(t *testing.T, text string) {
		steps, err := parsePath(text)
		if err != nil {
			return
		}
		if again, err := parsePath(steps.String()); err != nil || !slices.Equal(again, steps) {
			t.Errorf("%q is written as %q, which gives %q, %v", text, steps.String(), again, err)
		}
	})
}

func TestReplacingAPartLeavesTheOriginalAndItsOtherTemplates(t *testing.T) {
	lazy := templating.Trust("{{ later }}", templating.Pos{})
	whole := templating.DictOf("lazy", lazy, "list", []any{1, templating.DictOf(80, "http")})
	before := templating.Repr(whole)
	got, err := replaced(whole, path{"list", "1", "80"}, "web", nil)
	if err != nil || templating.Repr(got) != "{'lazy': '{{ later }}', 'list': [1, {80: 'web'}]}" || got.(*templating.Dict).Value("lazy") != lazy {
		t.Errorf("got %s, %v", templating.Repr(got), err)
	}
	if _, err := replaced(whole, path{"list", "2"}, 0, nil); err == nil || templating.Repr(whole) != before {
		t.Errorf("past the list's end: %v; the original is %s", err, templating.Repr(whole))
	}
}

func TestASpecIsAPlaceANameAStateOrAVariable(t *testing.T) {
	for text, want := range map[string]breakpoint{
		"site.yml:12": {file: "site.yml", line: 12}, "failed if delegated": {state: "failed"}, "set port": {variable: "port"}, "if delegated": {},
	} {
		b, _, err := parseSpec(text, nil)
		if err != nil || b.name != nil || b.file != want.file || b.line != want.line || b.state != want.state || b.variable != want.variable {
			t.Errorf("%q gives %+v, %v", text, b, err)
		}
	}
	b, _, _ := parseSpec(`Drain [eu]* if host == "web1" && delegated`, nil)
	if !b.name.MatchString("Drain [eu] pool") || b.name.MatchString("Drain e") || b.condition.host != "web1" {
		t.Errorf("%+v", b)
	}
}

func FuzzSpec(f *testing.F) {
	f.Add(`"Drain*" if host == "web1"`)
	f.Add("roles/a/tasks/main.yml:12")
	f.Fuzz(func(t *testing.T, text string) {
		if b, _, err := parseSpec(text, nil); (b == nil) == (err == nil) {
			t.Errorf("%q gives %v and %v", text, b, err)
		}
	})
}

func TestTheKeywordStopsAtWhatItNames(t *testing.T) {
	for _, c := range []struct {
		keyword Keyword
		stops   []event.Status
	}{
		{Keyword{When: "on_failed"}, []event.Status{event.Failed, event.Rescued}},
		{Keyword{When: "on_failed", EvenIgnored: true}, []event.Status{event.Failed, event.Rescued, event.Ignored}},
		{Keyword{When: OnTrouble}, []event.Status{event.Failed, event.Rescued, event.Unreachable}},
		{Keyword{When: "never"}, nil},
	} {
		for _, status := range []event.Status{event.OK, event.Skipped, event.Failed, event.Rescued, event.Ignored, event.Unreachable} {
			if c.keyword.stops(status) != slices.Contains(c.stops, status) {
				t.Errorf("%+v at %s", c.keyword, status)
			}
		}
	}
}

func TestARunGivesUpOnlyWhenItNeedsSomeoneAndHasNobody(t *testing.T) {
	waits, gaveUp := 0, make(chan time.Duration, 1)
	a := NewAttendance(0, func(time.Duration) { waits++ }, func(waited time.Duration) { gaveUp <- waited })
	leave := a.Join()
	over := a.Need()
	if waits != 0 {
		t.Error("it waits although someone is there")
	}
	leave()
	<-gaveUp
	over()
	a.WaitAtLeast(time.Hour)
	a.Need()()
	if waits != 2 || a.timer != nil || len(gaveUp) > 0 {
		t.Errorf("%d waits, and the timer is %v", waits, a.timer)
	}
}
