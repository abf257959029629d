package debug

import (
	"context"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/lib/wait"
	"playhead/runner/steer"
	"playhead/templating"
)

func (s *Session) reload(context.Context, steer.Reload) (steer.Reply, error) {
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
	fresh, err := s.run.Outline.ReadEdits()
	if err != nil {
		return steer.Reply{}, err
	}
	s.moves.reshaped = s.moves.reshaped || fresh.Reshaped != nil
	reshapes := s.moves.reshaped && s.canRewind()
	if !reshapes {
		s.run.Outline.TakeEdits(fresh)
	} else if err := s.run.Outline.CheckFiles(s.run.Outline.Current()); err != nil {
		return steer.Reply{}, err
	}
	s.run.Ledger.ReplaceInventory(inv)
	s.followEdits()

	reply := steer.Reply{Fix: strings.TrimSpace("reload " + s.names(fresh.Files))}
	if fresh.Reshaped != nil && !reshapes {
		reply.Warning = "this run takes up only edits to its tasks and variables, and " + s.names(fresh.Reshaped) + " has others"
	}
	if points, err := s.targets(steer.Target{All: true}); err == nil {
		reply.Hosts = hostsOf(points)
		s.record(points, "", reply.Fix)
	} else {
		s.recordAt(0, nil, reply.Fix)
	}
	if reshapes {
		s.mu.Lock()
		stops, focus := s.stopped > 0 || s.pace != running, s.focus
		s.mu.Unlock()
		reply.Released = s.rewind(&Rewind{Kind: event.RewoundToLoad, Batch: s.run.Outline.Current()}, stops, focus)
		return reply, nil
	}
	s.prepareAgain()
	s.ListBreaks()
	return reply, nil
}

func (s *Session) canRewind() bool {
	return s.run.Ledger.Journalled() && !wait.IsClosed(s.run.Ended) && !s.run.IsUndo && s.run.Outline.Current() != nil
}

func (s *Session) names(paths []string) string {
	names := lists.Map(paths, func(path string) string { return s.run.Stream.Place(templating.Pos{File: path}).File })
	return strings.Join(names, ", ")
}
