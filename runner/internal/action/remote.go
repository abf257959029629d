package action

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/wire"
	"playhead/templating"
)

// asWritten is the request of a module that has no half on the controller.
func asWritten(t *Task) (request, error) {
	return request{module: t.Module, args: t.withPython(t.Args)}, nil
}

// request is one call that an action makes to the agent.
type request struct {
	module  string
	args    *templating.Dict
	offers  []offer
	fetched io.Writer
	link    *transport.Link // if it is not the task's
	probe   bool
	place   *transport.Place // if it is sent with other items of its loop
}

// inlineBudget bounds what a directory of small files adds to a request. The rest is sent on demand.
const inlineBudget = 1 << 20

// encode gives a request as the agent reads it, with the checksums of its files but none of their content.
func (t *Task) encode(r request) wire.Request {
	req := wire.Request{Module: r.module, Args: encode(r.args), Check: t.Check, Diff: t.Diff, Env: t.Env, Async: t.Async, AnyBytes: t.AnyBytes, KeepDiff: t.KeepDiff}
	req.Probe = r.probe
	req.Keep = t.Keep
	for _, o := range r.offers {
		req.Files = append(req.Files, wire.File{Name: o.name, Size: o.size, SHA1: o.sha1, Private: o.private})
	}
	return req
}

// send makes one round trip.
func (t *Task) send(ctx context.Context, r request) (*templating.Dict, error) {
	reply, err := t.call(ctx, r)
	if err != nil {
		return nil, err
	}
	return t.decode(reply)
}

func (t *Task) call(ctx context.Context, r request) (json.RawMessage, error) {
	req := t.encode(r)
	inlined := 0
	for i, o := range r.offers {
		if o.size <= wire.InlineLimit && inlined < inlineBudget {
			req.Files[i].Data = o.data
			inlined += len(o.data)
		}
	}
	return cmp.Or(r.link, &t.Link).Call(ctx, req, transport.Streams{
		Output: t.Output, Fetched: r.fetched, Place: r.place,
		Open: func(index int) (io.ReadCloser, error) { return r.offers[index].open() },
	})
}

// decode is ReadResult for a reply that may start with what the module has kept.
func (t *Task) decode(reply json.RawMessage) (result *templating.Dict, err error) {
	if t.Keep != wire.KeepNothing {
		if t.Kept, reply, err = wire.SplitKept(reply); err != nil {
			return nil, err
		}
	}
	return t.ReadResult(reply)
}

// ReadResult reads the agent's reply. Every string of it is data, so it is never a template.
func (t *Task) ReadResult(reply json.RawMessage) (*templating.Dict, error) {
	value, err := templating.ParseJSON(reply)
	if err != nil {
		return nil, fmt.Errorf("the host's answer to %s cannot be read: %w", t.Module, err)
	}
	result, ok := value.(*templating.Dict)
	if !ok {
		return nil, errors.New("the host's answer to " + t.Module + " is not a dictionary")
	}
	return result, nil
}

func encode(args *templating.Dict) []byte {
	if args.Len() == 0 {
		return []byte("{}")
	}
	return templating.JSON(args, templating.JSONStyle{})
}

// optionsOf reads the task's arguments exactly as the agent would, but expands no path.
func optionsOf[O any](t *Task) (*O, error) {
	args, err := spec.ParseJSON(encode(t.Args))
	if err != nil {
		return nil, fmt.Errorf("reading the arguments of %s: %w", t.Module, err)
	}
	dict, _ := args.(spec.Dict)
	options := new(O)
	return options, new(spec.Decoder).Decode(t.Module, dict, options)
}

// argsWithout returns a copy of the task's arguments, less those that only the controller reads.
func (t *Task) argsWithout(names ...string) *templating.Dict {
	args := t.Args.Clone()
	for _, name := range names {
		args.Delete(name)
	}
	return args
}

func isSet(result *templating.Dict, key string) bool {
	return templating.Truth(result.Value(key))
}

func textOf(result *templating.Dict, key string) string {
	text, _ := templating.AsString(result.Value(key))
	return text
}

func skipped(why string) *templating.Dict {
	return templating.DictOf("changed", false, "skipped", true, "msg", why)
}
