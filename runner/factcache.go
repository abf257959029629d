package runner

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"playhead/runner/internal/config"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/atomicfile"
	"playhead/runner/lib/bounded"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// From ansible-core 2.19 a host's file has payloadMark before its name, and holds its facts as one text of JSON.
const payloadMark, payloadKey = "s1_", "__payload__"

// factCache is the directory of Ansible's jsonfile or yaml cache.
type factCache struct {
	dir, prefix string
	yaml        bool
}

// readFactCache gives hosts the facts that earlier runs kept, and arranges to keep this run's.
func (r *Run) readFactCache() error {
	cache := factCache{dir: r.config.Path(config.FactCachePath), prefix: r.config.Text(config.FactCachePrefix)}
	switch plugin := fqcn.Short(r.config.Text(config.FactCache)); {
	case plugin == "memory" || plugin == "":
		return nil
	case plugin != "jsonfile" && plugin != "yaml" && plugin != "community.general.yaml":
		return r.readCachePlugin(r.config.Text(config.FactCache))
	case cache.dir == "":
		return errors.New("fact_caching = " + plugin + " needs a directory in fact_caching_connection")
	default:
		cache.yaml = plugin != "jsonfile"
	}
	life := time.Duration(r.config.Number(config.FactCacheTimeout)) * time.Second
	restored := map[string]*templating.Dict{}
	for host, file := range cache.newest(func(name string) bool { return r.store.Inventory().Has(name) || vars.IsLoopback(name) }) {
		if r.options.FlushCache || life > 0 && time.Since(file.ModTime()) > life {
			restored[host] = templating.NewDict()
			continue
		}
		path := filepath.Join(cache.dir, file.Name())
		facts, err := cache.read(path)
		if err != nil {
			return &templating.Error{Pos: templating.Pos{File: path}, Msg: "the fact cache cannot be read: " + err.Error(), Hint: "remove the file, or add --flush-cache"}
		}
		r.cachedFacts = append(r.cachedFacts, cachedFacts{host: host, path: path, facts: facts})
	}
	r.restoreCachedFacts()
	if !r.options.Plan && r.options.Undo == nil { // an undo's hosts have the facts of the run that it takes back
		r.closers = append(r.closers, func() { r.keepFacts(cache, restored) })
	}
	return nil
}

// cachedFacts is what the cache had for one host when the run began.
type cachedFacts struct {
	host, path string
	facts      *templating.Dict
	restored   *templating.Dict // the host's ansible_facts once it had them
}

func (r *Run) restoreCachedFacts() {
	for i, cached := range r.cachedFacts {
		h := r.store.Host(cached.host)
		h.Restore(cached.facts, &vars.Source{Origin: "the fact cache", Pos: templating.Pos{File: cached.path}})
		r.cachedFacts[i].restored = h.Facts()
	}
}

func (r *Run) keepFacts(cache factCache, restored map[string]*templating.Dict) {
	for _, cached := range r.cachedFacts {
		restored[cached.host] = cached.restored
	}
	for h := range r.store.Hosts() {
		var err error
		switch {
		case h.Facts() == restored[h.Name] || strings.Contains(h.Name, "/"):
		case h.Facts().Len() > 0:
			err = cache.write(h.Name, h.Kept(r.holdsSecret), r.foreign.Installation().Before(2, 19))
		case restored[h.Name] != nil:
			cache.remove(h.Name)
		}
		if err != nil {
			r.stream.Warn("cannot keep facts: " + err.Error())
		}
	}
}

// holdsSecret keeps what came from a vault out of the cache, which is not encrypted.
func (r *Run) holdsSecret(v any) bool {
	text := string(templating.JSON(v, templating.JSONStyle{}))
	return r.env.Vault.Mask(text) != text || r.env.Vault.IsSecret(templating.Str(v))
}

// newest finds each host's latest file, in whichever format. The directory may be /tmp, so a name without a mark
// counts only if it is a host's.
func (c factCache) newest(isHost func(string) bool) map[string]os.FileInfo {
	found := map[string]os.FileInfo{}
	entries, _ := os.ReadDir(c.dir) // it is made when there is something to keep
	for _, entry := range entries {
		name, ours := strings.CutPrefix(entry.Name(), c.prefix)
		host, marked := strings.CutPrefix(name, payloadMark)
		if isHost(name) {
			host = name
		}
		if !ours || !marked && !isHost(host) {
			continue
		}
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() && (found[host] == nil || info.ModTime().After(found[host].ModTime())) {
			found[host] = info
		}
	}
	return found
}

func (c factCache) read(path string) (*templating.Dict, error) {
	text, err := bounded.ReadFile(path)
	if err != nil {
		return nil, err
	}
	v, err := templating.ParseJSON(text)
	if err != nil && c.yaml {
		v, err = templating.ParseYAMLData(text)
	}
	facts, _ := v.(*templating.Dict)
	if payload, ok := facts.Get(payloadKey); ok {
		v, err = templating.ParseJSON([]byte(templating.Str(payload)))
		facts, _ = untagged(v).(*templating.Dict)
	}
	if facts == nil && err == nil {
		err = errors.New("it holds no dictionary")
	}
	return facts, err
}

// untagged removes the marks that Ansible puts around values. Whatever they say, a cached fact is data.
func untagged(v any) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = untagged(item)
		}
	case *templating.Dict:
		if _, tagged := v.Get("__ansible_type"); tagged {
			if moment, ok := v.Get("iso8601"); ok {
				return moment
			}
			return untagged(v.Value("value"))
		}
		for key, member := range v.All() {
			v.Set(key, untagged(member))
		}
	}
	return v
}

// write replaces a host's file whole, since Ansible may be reading it. JSON is also YAML.
func (c factCache) write(host string, facts *templating.Dict, bare bool) error {
	name, text := host, templating.JSON(facts, templating.JSONStyle{})
	if !bare {
		name, text = payloadMark+host, templating.JSON(templating.DictOf(payloadKey, string(text)), templating.JSONStyle{})
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(c.dir, c.prefix+name), text)
}

func (c factCache) remove(host string) {
	for _, mark := range []string{"", payloadMark} {
		path := filepath.Join(c.dir, c.prefix+mark+host)
		if _, err := c.read(path); err == nil { // any other file is not the cache's
			os.Remove(path)
		}
	}
}
