package debug

import (
	"context"
	"strings"

	"playhead/runner/steer"
	"playhead/templating"
)

func (s *Session) reload(context.Context, steer.Request) (steer.Reply, error) {
	inv, err := s.run.LoadInventory(nil)
	if err != nil {
		return steer.Reply{}, err
	}
	if b := s.run.Outline.Current(); b != nil {
		if err := inv.AddVarsDir(b.Play.Written.Dir); err != nil {
			return steer.Reply{}, err
		}
		if err := b.Play.Verify(inv); err != nil {
			return steer.Reply{}, err
		}
	}
	fresh, err := s.run.Outline.Reload()
	if err != nil {
		return steer.Reply{}, err
	}
	s.run.Ledger.ReplaceInventory(inv)

	reply := steer.Reply{Mend: strings.TrimSpace("reload " + s.names(fresh.Files))}
	if fresh.Reshaped != nil {
		reply.Warning = "a running play takes up only edits to its tasks and variables, and " + s.names(fresh.Reshaped) +
			" has others; to have them all, quit and go on with 'playhead resume'"
	}
	if points, err := s.targets(steer.Request{All: true}); err == nil {
		reply.Hosts = hostsOf(points)
		s.record(points, reply.Mend)
	} else {
		s.recordAt(0, nil, reply.Mend)
	}
	s.prepareAgain()
	s.ListBreaks()
	return reply, nil
}

func (s *Session) names(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = s.run.Stream.Place(templating.Pos{File: path}).File
	}
	return strings.Join(names, ", ")
}
