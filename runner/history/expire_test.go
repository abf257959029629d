package history

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"playhead/runner/recording"
)

func TestFilesExpireByAgeAndThenTheOldestBySize(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for number, age := range map[int]time.Duration{1: 0, 2: 0, 3: 0, 4: 2 * time.Hour} {
		path, err := recording.ChangesPath(number)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o700)
		}
		if err == nil {
			err = os.WriteFile(path, []byte("x"), 0o600)
		}
		if err == nil {
			err = os.Chtimes(path, time.Time{}, time.Now().Add(-age))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	expire(recording.ChangesPath, time.Hour, 3)
	if left := numbered(recording.ChangesPath); !slices.Equal(left, []int{3, 2}) {
		t.Errorf("the runs %v are left", left)
	}
}
