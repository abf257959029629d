package host

import (
	"os"
	"testing"
)

func TestAFileBeingWrittenIsPrivate(t *testing.T) {
	s, err := stage(t.TempDir(), "f")
	if err != nil {
		t.Fatal(err)
	}
	defer s.remove()
	if info, err := os.Stat(s.path); err != nil || info.Mode().Perm() != 0o600 {
		t.Error(info, err)
	}
}
