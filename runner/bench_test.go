package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"playhead/runner"
)

func BenchmarkController(b *testing.B) {
	for _, hosts := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			o := runner.Options{Playbooks: []string{"../bench/controller.yml"}, Inventory: []string{manyHosts(b, hosts)}, KnownHosts: os.DevNull}
			for b.Loop() {
				runToEnd(b, o)
			}
		})
	}
}

// manyHosts writes an inventory, and gives its path.
func manyHosts(b *testing.B, count int) string {
	inventory := filepath.Join(b.TempDir(), "hosts")
	if err := os.WriteFile(inventory, fmt.Appendf(nil, "h[1:%d]\n", count), 0o600); err != nil {
		b.Fatal(err)
	}
	return inventory
}

func runToEnd(b *testing.B, o runner.Options) {
	run, err := runner.Start(b.Context(), o)
	if err != nil {
		b.Fatal(err)
	}
	for e := range run.Subscribe(b.Context()) {
		if e.Exit != nil && *e.Exit != 0 {
			b.Fatal("the run failed")
		}
	}
}
