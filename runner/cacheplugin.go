package runner

import (
	"slices"

	"playhead/runner/internal/config"
	"playhead/templating"
)

// readCachePlugin is readFactCache for a cache that only the operator's Ansible can read.
func (r *Run) readCachePlugin(plugin string) error {
	hosts, _ := r.store.Inventory().Find("all")
	cached, err := r.foreign.ReadCache(plugin, append(slices.Clip(hosts), "localhost"))
	if err != nil {
		return r.config.Refuse(config.FactCache, "that cache cannot be read: "+err.Error()+"; ANSIBLE_CACHE_PLUGIN=memory keeps no facts")
	}
	for host, stored := range cached.All() {
		if facts, _ := stored.(*templating.Dict); facts != nil && !r.options.FlushCache {
			r.cachedFacts = append(r.cachedFacts, cachedFacts{host: templating.Str(host), facts: facts})
		}
	}
	r.restoreCachedFacts()
	if !r.options.Plan && r.options.Undo == nil {
		r.closers = append(r.closers, func() { r.writeCachePlugin(plugin, cached) })
	}
	return nil
}

// writeCachePlugin stores the facts that have changed. had is what the cache had, by host.
func (r *Run) writeCachePlugin(plugin string, had *templating.Dict) {
	changed := templating.NewDict()
	for host := range had.All() {
		changed.Set(host, nil)
	}
	for h := range r.store.Hosts() {
		if h.Facts().Len() > 0 {
			changed.Set(h.Name, h.Kept(r.holdsSecret))
		}
	}
	for _, cached := range r.cachedFacts {
		if r.store.Host(cached.host).Facts() == cached.restored {
			changed.Delete(cached.host)
		}
	}
	if err := r.foreign.WriteCache(plugin, changed); err != nil {
		r.stream.Warn("cannot keep facts: " + err.Error())
	}
}
