package runner

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"playhead/runner/internal/config"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// cachePrefix keeps playhead's files apart from Ansible's, whose format is private to each of its versions.
const cachePrefix = "playhead_"

// readFactCache gives hosts the facts that earlier runs kept, and arranges to keep this run's.
func (r *Run) readFactCache() error {
	e := r.engine
	plugin, dir := e.Config.Text(config.FactCache), e.Config.Path(config.FactCachePath)
	switch plugin[strings.LastIndexByte(plugin, '.')+1:] {
	case "memory", "":
		return nil
	case "jsonfile", "yaml", "pickle":
	default:
		r.stream.Warn("fact_caching = " + plugin + " is not supported, so facts last for this run only; jsonfile is")
		return nil
	}
	if dir == "" {
		return errors.New("fact_caching = " + plugin + " needs a folder in fact_caching_connection")
	}
	life := time.Duration(e.Config.Number(config.FactCacheTimeout)) * time.Second
	files, _ := filepath.Glob(filepath.Join(dir, cachePrefix+"*"))
	cached := map[string]*templating.Dict{}
	for _, path := range files {
		info, err := os.Stat(path)
		if err != nil || r.options.FlushCache || life > 0 && time.Since(info.ModTime()) > life {
			continue
		}
		text, _ := os.ReadFile(path)
		v, _ := templating.ParseJSON(text)
		if facts, ok := v.(*templating.Dict); ok {
			h := e.Store.Host(strings.TrimPrefix(filepath.Base(path), cachePrefix))
			h.Restore(facts, &vars.Source{Origin: "the fact cache", Pos: templating.Pos{File: path}})
			cached[h.Name] = h.Facts()
		}
	}
	r.closers = append(r.closers, func() {
		for h := range e.Store.Hosts() {
			unchanged := h.Facts() == cached[h.Name] || h.Facts().Len() == 0 && cached[h.Name] == nil
			if unchanged || strings.Contains(h.Name, "/") {
				continue
			}
			path := filepath.Join(dir, cachePrefix+h.Name)
			if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, templating.JSON(h.Kept(), templating.JSONStyle{}), 0o600)); err != nil {
				r.stream.Warn("cannot keep facts: " + err.Error())
			}
		}
	})
	return nil
}
