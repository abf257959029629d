package door

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"playhead/runner/internal/wire"
)

func FuzzTheListOfSockets(f *testing.F) {
	f.Add("0000: 00000002 00000000 00000000 0001 01 77 @s/d/0/eyJpZCI6IngifQ\n0000: 00000002 00000000 00000000 0001 01 78 @s/d/changes/\n")
	f.Add(" @s/d/0/!!\n @s//\n @s/d/1/e30")
	f.Fuzz(func(t *testing.T, list string) {
		if others := othersIn(list, "@s/", &wire.Claim{Run: wire.Announcement{ID: "own", Since: 5}}); len(others) > mostOthers {
			t.Errorf("%d other runs", len(others))
		}
	})
}

func TestOfTwoRunsThatHaveChangedNothingOnlyTheLaterGivesWay(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("runs are announced only on Linux")
	}
	var doors [2]announcer
	defer doors[0].leave()
	defer doors[1].leave()
	earlier := wire.Claim{Run: wire.Announcement{ID: "earlier", Since: 1, Playbook: strings.Repeat("é", 60)}, Scope: t.TempDir()}
	later := wire.Claim{Run: wire.Announcement{ID: "later", Since: 2}, Scope: earlier.Scope, Changes: true, Guard: true}

	doors[0].claim(&earlier)
	if others := doors[1].claim(&later); !slices.Equal(others, []wire.Announcement{earlier.Run}) {
		t.Errorf("the later run sees %v", others)
	}
	earlier.Changes, earlier.Guard = true, true
	if others := doors[0].claim(&earlier); others != nil {
		t.Errorf("the earlier run gives way to %v", others)
	}
	later.Accepted = []string{"earlier"}
	doors[1].claim(&later)
	if others := doors[0].claim(&earlier); len(others) != 1 {
		t.Errorf("the earlier run sees %v of a later one that has gone on", others)
	}
}
