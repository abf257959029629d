package compare

import (
	"testing"
	"time"

	"playhead/runner/state"
)

func TestOnlyTheRunsOwnTimesAreBlanked(t *testing.T) {
	began := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	s := newSide(&state.Run{Began: began, Latest: began.Add(time.Minute)})
	for text, want := range map[string]string{
		"releases/20260304050607":               "releases/<time>",
		"backup_2026-03-04.tar":                 "backup_<time>.tar",
		"expires 2027-03-04":                    "expires 2027-03-04",
		"build 9920120101 2026-03-04T05:06:08Z": "build 9920120101 <time>Z",
	} {
		if got := s.steady(text); got != want {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
}
