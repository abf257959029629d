package host

import (
	"encoding/json"
	"testing"
)

func TestResolveMode(t *testing.T) {
	for mode, want := range map[any]uint32{
		"0755": 0o755, "644": 0o644, json.Number("420"): 0o644, json.Number("644"): 0o1204,
		"u=rwx,go=": 0o700, "g=u": 0o660, "a+X": 0o640, "u+s,o+t": 0o5640, "ug-w+x": 0o550,
	} {
		if got, err := ResolveMode(mode, 0o640, false); err != nil || got != want {
			t.Errorf("%v gave %o, %v; want %o", mode, got, err, want)
		}
	}
	for _, mode := range []string{"z", "u=z", "0999", "77777"} {
		if got, err := ResolveMode(mode, 0o640, false); err == nil {
			t.Errorf("%q gave %o", mode, got)
		}
	}
}
