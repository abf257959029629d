package foreign

import (
	"os"
	"path/filepath"
	"testing"

	"playhead/runner/internal/config"
)

func TestACollectionsModuleHidesANativeOne(t *testing.T) {
	root := filepath.Join(t.TempDir(), "my_ansible_collections")
	modules := filepath.Join(root, "ansible_collections/acme/tools/plugins/modules")
	if err := os.MkdirAll(modules, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(modules, "ping.py"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{root, root + "/ansible_collections", root + "/ansible_collections/"} {
		settings := config.Defaults()
		settings.Override(config.CollectionsPath, path, "the test")
		if got := New(t.Context(), Options{Config: settings}).qualify("ping", []string{"acme.tools"}); got != "acme.tools.ping" {
			t.Errorf("with collections_path %s, ping is %s", path, got)
		}
	}
}
