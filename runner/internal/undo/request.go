package undo

import (
	"context"
	"encoding/json"
	"errors"

	"playhead/runner/internal/module/restore"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/wire"
)

// send has a host take some writes back. It gives an outcome for each.
func send(ctx context.Context, link transport.Link, writes []wire.PathWrite, keep wire.Keep) ([]restore.Outcome, *wire.Kept, error) {
	var result restore.Result
	kept, err := call(ctx, link, wire.Request{Module: restore.Name, Keep: keep}, writes, &result)
	if err == nil && len(result.Outcomes) != len(writes) {
		err = errWrongPaths
	}
	for i, outcome := range result.Outcomes {
		if !outcome.Fate.Done() && outcome.Fate != LeftAlone {
			result.Outcomes[i].Fate = Failed
		}
	}
	return result.Outcomes, kept, err
}

var errWrongPaths = errors.New("the host's answer is not about the paths that it was given")

// call runs one of package restore's modules, in one round trip unless the input is large.
func call(ctx context.Context, link transport.Link, req wire.Request, input, result any) (*wire.Kept, error) {
	data, err := json.Marshal(input)
	if err != nil {
		return nil, err
	}
	req.Args, req.Files = []byte("{}"), []wire.File{wire.FileOf("the old state", data)}
	reply, err := link.Call(ctx, req, transport.Offering(data))
	if err != nil {
		return nil, err
	}
	kept, reply, err := wire.SplitKept(reply)
	if err != nil {
		return nil, err
	}
	return kept, wire.ReadResult(reply, result)
}
