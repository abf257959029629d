package foreign

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"playhead/runner/lib/child"
)

// Inventory returns what ansible-inventory lists for the sources, the last of which names a plugin.
// flags are passed on to it.
func (b *Bridge) Inventory(sources, flags []string) ([]byte, error) {
	tool, err := findTool("ansible-inventory")
	if err != nil {
		return nil, err
	}
	cmd := child.Command(b.run, tool, append([]string{"--list", "--export"}, flags...)...)
	for _, source := range sources {
		cmd.Args = append(cmd.Args, "--inventory="+source)
	}
	if len(b.playbookDirs) > 0 {
		cmd.Args = append(cmd.Args, "--playbook-dir="+b.playbookDirs[0])
	}
	cmd.Env = append(b.environ(), "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=1", "ANSIBLE_NOCOLOR=1", "ANSIBLE_FORCE_COLOR=0",
		"ANSIBLE_ASK_VAULT_PASS=0", "ANSIBLE_VERBOSITY=0")
	// playhead reads group_vars and host_vars itself, and has the passwords for them.
	if text, _ := os.ReadFile(sources[len(sources)-1]); !bytes.Contains(text, []byte("use_vars_plugins")) {
		cmd.Env = append(cmd.Env, "ANSIBLE_VARS_ENABLED=,")
	}
	var said tail
	cmd.Stderr = &said
	listing, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("ansible-inventory: %w: %s", err, strings.Join(strings.Fields(string(said.text)), " "))
	}
	return listing, nil
}
