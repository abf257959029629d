package schedule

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

func (s *Scheduler) recap() {
	e := event.Event{Type: event.TypeRecap, Recap: s.ledger.Tallies()}
	if stats := s.ledger.Stats(); stats.Len() > 0 && s.project.Config.Flag(config.ShowStats) {
		e.Stats = emit.JSON(stats)
	}
	s.project.Stream.Send(e)
}

func (s *Scheduler) writeRetryFile(book *playbook.Playbook) {
	settings, stream := s.project.Config, s.project.Stream
	if !settings.Flag(config.RetryFiles) {
		return
	}
	names := ledger.Names(ledger.Only(s.ledger.Hosts(), (*ledger.Host).Out))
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
