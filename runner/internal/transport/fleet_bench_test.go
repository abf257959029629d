//go:build fleet

package transport

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// BenchmarkFleet compares logging in to every host with OpenSSH against starting the agent there under
// sudo and making 25 calls. lab/fleet -n 20 -- bin/fleet.test -test.run '^$' -test.bench Fleet
func BenchmarkFleet(b *testing.B) {
	hosts := strings.Fields(read(os.Getenv("FLEET_HOSTS")))
	if len(hosts) == 0 {
		b.Skip("not inside lab/fleet")
	}
	everywhere := func(f func(host string) error) {
		var all sync.WaitGroup
		for _, host := range hosts {
			all.Go(func() { equal(b, host, f(host), nil) })
		}
		all.Wait()
	}
	play := func() {
		pool := NewPool(Options{})
		defer pool.Close()
		everywhere(func(host string) (err error) {
			l := pool.Link(Endpoint{Address: host, User: "deploy", Become: Become{Method: "sudo"}})
			for i := 0; i < 25 && err == nil; i++ {
				err = tryPing(b, l)
			}
			return err
		})
	}
	b.Run("ssh", func(b *testing.B) {
		for b.Loop() {
			everywhere(func(host string) error { return exec.Command("ssh", "deploy@"+host, "true").Run() })
		}
	})
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			pool := NewPool(Options{})
			everywhere(func(host string) error {
				_, err := pool.Link(Endpoint{Address: host, User: "root"}).Raw(b.Context(), "rm -rf .playhead", nil, Streams{})
				return err
			})
			pool.Close()
			b.StartTimer()
			play()
		}
	})
	b.Run("again", func(b *testing.B) {
		play()
		for b.Loop() {
			play()
		}
	})
}
