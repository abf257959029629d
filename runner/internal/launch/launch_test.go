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

func TestOnlyALoneVariableInAnAccountIsExpanded(t *testing.T) {
	for account, want := range map[string]string{
		"":          "root",
		"$WHO":      "some one",
		"${WHO}":    "some one",
		"$(echo x)": "$(echo x)",
		"$WHO;true": "$WHO;true",
		"${WHO:-x}": "${WHO:-x}",
		"$WHO\n":    "$WHO\n",
	} {
		cmd := exec.Command("/bin/sh", "-c", "printf %s "+Become{User: account}.Account())
		cmd.Env = []string{"WHO=some one"}
		got, err := cmd.Output()
		if err != nil || string(got) != want {
			t.Errorf("%q gave %q, %v; want %q", account, got, err, want)
		}
	}
}
