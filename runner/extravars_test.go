package runner_test

import (
	"strings"
	"testing"

	"playhead/runner"
)

func TestEveryFormOfExtraVarsHasItsPasswordMasked(t *testing.T) {
	for _, given := range []string{`a=1 ansible_password=hunter22`, `ansible_password="a hunter22"`, `{"a":1,"ansible_password":"hunter22"}`, `{a: 1, ansible_password: hunter22}`} {
		if masked := runner.MaskPasswords(given); strings.Contains(masked, "hunter22") || !strings.Contains(masked, "ansible_password") {
			t.Errorf("%s is shown as %s", given, masked)
		}
	}
}
