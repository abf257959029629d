package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"playhead/runner"
)

// BenchmarkJournal plays with and without a journal by turns, and reports the median of each.
// converge needs hosts: lab/bench runs it inside lab/fleet.
func BenchmarkJournal(b *testing.B) {
	b.Run("controller", func(b *testing.B) {
		compareJournal(b, runner.Options{Playbooks: []string{"../bench/controller.yml"}, Inventory: []string{manyHosts(b, 1000)}, KnownHosts: os.DevNull})
	})
	b.Run("converge", func(b *testing.B) {
		hosts := os.Getenv("FLEET_HOSTS")
		if hosts == "" {
			b.Skip("not inside lab/fleet")
		}
		compareJournal(b, runner.Options{Playbooks: []string{"../bench/converge.yml"}, Inventory: []string{hosts}, Forks: 20})
	})
}

func compareJournal(b *testing.B, plain runner.Options) {
	journalled := plain
	journalled.Journal = filepath.Join(b.TempDir(), "1.journal")
	timeRun(b, journalled) // which converges the hosts
	var without, with []time.Duration
	for b.Loop() {
		without = append(without, timeRun(b, plain))
		with = append(with, timeRun(b, journalled))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMilliseconds(without), "ms-without")
	b.ReportMetric(medianMilliseconds(with), "ms-with")
}

func medianMilliseconds(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func BenchmarkController(b *testing.B) {
	for _, hosts := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			o := runner.Options{Playbooks: []string{"../bench/controller.yml"}, Inventory: []string{manyHosts(b, hosts)}, KnownHosts: os.DevNull}
			for b.Loop() {
				timeRun(b, o)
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

func timeRun(b *testing.B, o runner.Options) time.Duration {
	runtime.GC() // so that no run pays for the one before it
	began := time.Now()
	run, err := runner.Start(b.Context(), o)
	if err != nil {
		b.Fatal(err)
	}
	for e := range run.Subscribe(b.Context()) {
		if e.Exit != nil && *e.Exit != 0 {
			b.Fatal("the run failed")
		}
	}
	return time.Since(began)
}
