package templating_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"playhead/templating"
)

func TestAStopEndsALongTemplate(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	env := &templating.Env{Context: ctx, MatchHosts: func([]string) []string { stop(); return nil }}
	_, err := env.Render(trusted("{{ q('inventory_hostnames', 'a') }}{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}"), nil)
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestAStopEndsALookupsCommand(t *testing.T) {
	started := filepath.Join(t.TempDir(), "started")
	if err := syscall.Mkfifo(started, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(started) // it returns once the command has written
		stop()
	}()
	env := &templating.Env{Context: ctx}
	_, err := env.Render(trusted("{{ lookup('pipe', 'echo >"+started+"; sleep 3600; true', errors='ignore') }}"), nil)
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

type countedPlugins struct{ calls int }

func (*countedPlugins) Has(context.Context, string, string) bool { return true }

func (*countedPlugins) Replaces(context.Context, string, string) bool { return false }

func (p *countedPlugins) Call(context.Context, templating.PluginCall) (any, error) {
	p.calls++
	return 1, nil
}

func TestNoEffectsCallsNoPlugin(t *testing.T) {
	plugins := &countedPlugins{}
	env := &templating.Env{NoEffects: true, Plugins: plugins}
	for _, template := range []string{"{{ 1 | mine }}", "{{ 1 is mine }}", "{{ [1] | map('mine') }}", "{{ lookup('mine', errors='ignore') }}"} {
		if _, err := env.Render(trusted(template), nil); !errors.Is(err, templating.ErrEffect) || plugins.calls > 0 {
			t.Errorf("%s: %d calls, %v", template, plugins.calls, err)
		}
	}
}
