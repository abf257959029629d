package execute

import (
	"testing"

	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/turn"
)

func TestAMacGetsNoModuleThatIsForLinux(t *testing.T) {
	for _, c := range []struct {
		system, module   string
		local, byAnsible bool
	}{
		{"darwin", "user", true, true}, {"darwin", "setup", true, true}, {"darwin", "service", true, true},
		{"darwin", "copy", true, false}, {"darwin", "user", false, false}, {"linux", "user", true, false},
	} {
		prepared := &turn.Prepared{Module: playbook.Module{Name: c.module}, Route: &route.Route{Login: &route.Login{Endpoint: transport.Endpoint{Local: c.local}}}}
		chooseAnsible(prepared, c.system)
		if got := prepared.Route.ByAnsible != ""; got != c.byAnsible {
			t.Errorf("%+v: by Ansible: %v", c, got)
		}
	}
}
