package schedule

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

func (r *Run) recap() {
	e := event.Event{Type: event.TypeRecap}
	for _, h := range r.allHosts() {
		if h.tally != (event.Tally{Host: h.name}) {
			e.Recap = append(e.Recap, h.tally)
		}
	}
	if r.Config.Flag(config.ShowStats) && len(r.stats) > 0 {
		all := templating.NewDict()
		for owner, stats := range r.stats {
			all.Set(owner, stats)
		}
		e.Stats = emit.JSON(all)
	}
	r.Stream.Send(e)
}

func (r *Run) writeRetryFile(book *playbook.Playbook) {
	if !r.Config.Flag(config.RetryFiles) {
		return
	}
	var names string
	for _, h := range r.allHosts() {
		if h.failed || h.unreachable {
			names += h.name + "\n"
		}
	}
	dir := r.Config.Path(config.RetryFilesPath)
	if dir == "" {
		dir = book.Dir
	}
	if names == "" {
		return
	}
	path := filepath.Join(dir, strings.TrimSuffix(filepath.Base(book.Path), filepath.Ext(book.Path))+".retry")
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(path, []byte(names), 0o644)); err != nil {
		r.Stream.Warn("cannot write the retry file: " + err.Error())
		return
	}
	r.Stream.Warn("to retry, use: --limit @" + path)
}
