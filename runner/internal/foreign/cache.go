package foreign

import (
	"context"
	"time"

	"playhead/runner/internal/vars"
	"playhead/templating"
)

// ReadCache gives, by host, the facts that a cache plugin has of some hosts.
func (b *Bridge) ReadCache(plugin string, hosts []string) (*templating.Dict, error) {
	var text string
	if err := b.ask(b.run, request{Op: "read cache", Name: plugin, Arguments: encode(vars.Strings(hosts))}, &text, listener{}); err != nil {
		return nil, err
	}
	return decoder{}.dict(text)
}

// WriteCache stores hosts' facts, even after the run was stopped. It removes a host whose facts are empty.
func (b *Bridge) WriteCache(plugin string, facts *templating.Dict) error {
	const longest = time.Minute
	ctx, cancel := context.WithTimeout(context.WithoutCancel(b.run), longest)
	defer cancel()
	return b.ask(ctx, request{Op: "write cache", Name: plugin, Arguments: encode(templating.Data{Value: facts})}, new(any), listener{})
}
