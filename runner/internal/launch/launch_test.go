package launch

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"playhead/runner/lib/shlex"
)

func TestTheBootScriptSurvivesAnyLoginShell(t *testing.T) {
	script := NewGreeting(t.Context(), Become{}, time.Second).BootScript("--role", []Program{{Uname: "*", SHA256: "0"}})
	if i := strings.IndexAny(script, "'\\!\n"); i >= 0 {
		t.Errorf("csh or fish would alter %q", script[i:])
	}
}

func TestScriptsPassThroughQuotingUnchanged(t *testing.T) {
	const text = "a 'b' \"c\" $HOME `d` \\n \\ 100%s\nnext"
	script := "printf %s " + shlex.Quote(text)
	for _, line := range []string{script, hideDollars(script), Become{}.Wrap(script)} {
		if got, err := exec.Command("/bin/sh", "-c", line).Output(); err != nil || string(got) != text {
			t.Errorf("%s printed %q, %v", line, got, err)
		}
	}
}
