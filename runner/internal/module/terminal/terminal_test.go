package terminal

import (
	"fmt"
	"os"
	"testing"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/moduletest"
	"playhead/runner/internal/module/spec"
)

func TestShellIsTheAccountsOwn(t *testing.T) {
	m := moduletest.New(t)
	shell := m.Write("/bin/zsh", "")
	m.Write("/etc/passwd", fmt.Sprintf("kim:x:%d:7::/home/kim:%s\n", os.Geteuid(), shell))
	tell := host.Define(spec.Spec{Name: "tell"}, func(c *host.Call, _ *struct{}) error {
		c.Set("shell", shellOf(c))
		return nil
	})
	m.Run(tell, nil).Want("shell", shell)
}
