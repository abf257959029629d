package debug

import (
	"cmp"
	"context"
	"errors"
	"math"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/runner/steer"
	"playhead/templating"
)

// This file says where a host is in the playbook, and where its task runs.

var frameKinds = [...]steer.FrameKind{
	playbook.Task: steer.TaskFrame, playbook.Meta: steer.TaskFrame, playbook.IncludeTasks: steer.IncludeFrame, playbook.IncludeRole: steer.IncludeFrame,
	playbook.Root: steer.PlayFrame, playbook.Block: steer.BlockFrame, playbook.Import: steer.ImportFrame, playbook.RoleUse: steer.RoleFrame,
	playbook.Included: "",
}

func (s *Session) frames(n *playbook.Node) []steer.Frame {
	stream := s.run.Stream
	var frames []steer.Frame
	for at := range n.Lineage() {
		frame := steer.Frame{Kind: frameKinds[at.Kind], Title: at.Title(), Pos: stream.Place(at.Pos)}
		switch {
		case frame.Kind == "":
			continue
		case at.Kind == playbook.Root && at != at.Play.Root:
			frame.Kind, frame.Title = steer.ImportFrame, "import_playbook"
		case at.Kind == playbook.Root && frame.Title == "":
			hosts, _ := at.Play.Option("hosts")
			frame.Title = templating.Str(hosts)
		case at.IsHandler && !at.Holds():
			frame.Kind = steer.HandlerFrame
		}
		frame.Title = stream.Hide(frame.Title)
		frames = append(frames, frame)
	}
	return frames
}

func (s *Session) where(ctx context.Context, r steer.Where) (steer.Reply, error) {
	v, _, err := s.lookAt(ctx, r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	reply := steer.Reply{Hosts: []string{v.Scope.Host().Name}}
	if v.Node != nil {
		reply.Frames = s.frames(v.Node)
	}
	return reply, nil
}

func (s *Session) route(_ context.Context, r steer.Route) (steer.Reply, error) {
	c, err := s.requested(r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	var routes []event.Route
	secrets := s.run.Stream.Apart()
	if c.point != nil {
		if _, t := c.point.Job.Turn(); t.Route != nil {
			routes = []event.Route{*t.Route.Record()}
		}
	} else if c.step != nil {
		routes = s.run.Preparer.Previewer().Using(secrets).Routes(c.step, c.host, cmp.Or(r.MostItems, math.MaxInt))
	}
	if routes == nil {
		return steer.Reply{}, errors.New(c.host.Name + " is at no task")
	}
	for i := range routes {
		routes[i] = *secrets.HideRoute(&routes[i])
	}
	return steer.Reply{Hosts: []string{c.host.Name}, Routes: routes, Frames: s.frames(c.step.Node())[:1]}, nil
}
