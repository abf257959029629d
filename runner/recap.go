package runner

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
)

func (r *Run) recap() {
	e := event.Event{Type: event.TypeRecap, Recap: r.ledger.Tallies()}
	if stats := r.ledger.Stats(); stats.Len() > 0 && r.config.Flag(config.ShowStats) {
		e.Stats = emit.JSON(stats)
	}
	if r.performer.Preparer.Callbacks {
		e.ForCallbacks = emit.Written(r.ledger.Stats())
	}
	r.stream.Send(e)
}

func (r *Run) writeRetryFile(book *playbook.Playbook) {
	settings, stream := r.config, r.stream
	if !settings.Flag(config.RetryFiles) {
		return
	}
	names := ledger.Names(ledger.Only(r.ledger.Hosts(), (*ledger.Host).Out))
	if len(names) == 0 {
		return
	}
	dir := cmp.Or(settings.Path(config.RetryFilesPath), book.Dir)
	path := filepath.Join(dir, strings.TrimSuffix(filepath.Base(book.Path), filepath.Ext(book.Path))+".retry")
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(path, []byte(strings.Join(names, "\n")+"\n"), 0o644)); err != nil {
		stream.Warn("cannot write the retry file: " + err.Error())
		return
	}
	stream.Warn("to retry, use: --limit @" + path)
}
