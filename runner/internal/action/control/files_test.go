package control

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"playhead/templating"
)

func TestAFileThatCannotBeReadIsNamedWithTheCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gone.yml")
	_, err := new(Files).load(templating.Reader{}, path)
	if !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), path+": cannot read the file: ") {
		t.Errorf("got %v", err)
	}
}
