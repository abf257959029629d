package foresee

import (
	"math"

	"playhead/runner/event"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// sight is a turn that was prepared without effects, and how far it can be trusted.
type sight struct {
	turn     *turn.Prepared
	hostTask *turn.HostTask
	known    *templating.Dict // the arguments that are sure, if some are not

	loopUnsure, routeUnsure, whenUnsure, argsUnsure bool
}

// view is the sights of a quiet task, each prepared once.
type view struct {
	task  *turn.Task
	doubt *doubt // which values may yet change; may be nil
	seen  map[*ledger.Host][]sight
}

func (v *view) of(h *ledger.Host) []sight {
	if v.seen == nil {
		v.seen = map[*ledger.Host][]sight{}
	}
	if v.seen[h] == nil {
		v.seen[h] = firstSights(math.MaxInt, v.task, h, v.doubt)
	}
	return v.seen[h]
}

func firstSights(most int, t *turn.Task, h *ledger.Host, d *doubt) []sight {
	var all []sight
	for hostTask := t.For(h); ; hostTask.Index++ {
		s := sight{turn: hostTask.Prepare(), hostTask: hostTask}
		d.weigh(&s)
		if s.turn.Route == nil && s.loopUnsure {
			s.turn.Route, _ = hostTask.Route(s.turn.Scope) // one that fails still says how it is written
		}
		all = append(all, s)
		if s.loopUnsure || hostTask.Last() || len(all) == most {
			return all
		}
	}
}

// skipped reports whether the turn is sure to be left out.
func (s sight) skipped() bool { return s.turn.Skipped() && !s.whenUnsure && !s.loopUnsure }

// arguments gives the turn's arguments if they are sure, whatever its condition, or nil.
func (s sight) arguments() *templating.Dict {
	switch {
	case s.argsUnsure:
		return nil
	case s.turn.Ready == nil:
		return s.turn.Args
	}
	args, err := s.hostTask.Arguments(s.turn.Module, s.turn.Scope)
	if err != nil {
		return nil
	}
	return args
}

// include gives what an include would ask for, or nil if that is not known.
func (s sight) include() *ledger.Include {
	args := s.arguments()
	if args == nil {
		return nil
	}
	return &ledger.Include{Args: args, Params: s.turn.Locals, Item: s.turn.Item}
}

// visit is the sight as the hazards see it.
func (s sight) visit() hazard.Visit {
	t, f := s.turn, s.hostTask.Renderer
	v := hazard.Visit{
		Host: s.hostTask.Host.Name, Scope: t.Scope, Route: t.Route, RouteErr: t.RouteErr, Known: s.known,
		Skipped: s.skipped(), Unsure: s.whenUnsure || t.Err() != nil && !s.argsUnsure,
	}
	if !s.argsUnsure {
		v.Args, v.Known = t.Args, t.Args
	}
	if v.RouteErr != nil {
		ok, _, err := f.When(t.Scope)
		v.Skipped = !ok && err == nil && !s.whenUnsure
	}
	if t.Module.Name == "template" && v.Args != nil {
		v.Content = func() (string, error) {
			path, err := f.Env.FindFile("templates", templating.Str(t.Args.Value("src")))
			if err != nil {
				return "", err
			}
			return f.Env.RenderFile(path, t.Scope, templating.FileOptions{TrimBlocks: true})
		}
	}
	return v
}

// Routes gives a host's route for the first items of a step, as things stand.
func (s *Seer) Routes(step *outline.Step, h *ledger.Host, most int) []event.Route {
	t, err := s.looker.Task(step, []*ledger.Host{h})
	if err != nil {
		return nil
	}
	var routes []event.Route
	for _, seen := range firstSights(most, t, h, nil) {
		rt := seen.turn.Route
		if rt == nil {
			rt, _ = seen.hostTask.Route(seen.turn.Scope)
		}
		if seen.turn.RouteErr == nil && !t.Node.Module.Hostless {
			_ = rt.Connect() // what cannot be worked out yet stays blank
		}
		routes = append(routes, *rt.Record())
	}
	return routes
}
