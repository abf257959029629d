package editor

import (
	"errors"
	"net/url"

	"github.com/google/go-dap"

	"playhead/runner/console"
	"playhead/runner/steer"
)

// This file sends the run to another task.

// goTo fails, and does nothing, if going back would leave a change in place. The debug console's `back anyway` does that.
func (a *adapter) goTo(move steer.Move, thread int) error {
	move.Target = a.target(thread)
	reply, err := a.do(move)
	if err != nil {
		return err
	}
	text, err := console.DescribeMove(move, reply.Moved)
	if err != nil {
		return err
	}
	a.run.moving = reply.Released
	a.run.say(text)
	return nil
}

// gotoTargets lists the tasks of the current batch that cover a line. Each is known by its row.
func (a *adapter) gotoTargets(asked dap.GotoTargetsArguments) (dap.ResponseMessage, error) {
	play := a.run.Current()
	if play == nil {
		return nil, errors.New("no play has begun")
	}
	path := asked.Source.Path
	if uri, err := url.Parse(path); err == nil && uri.Scheme == "file" { // as nvim-dap gives it in this one request
		path = uri.Path
	}
	path = a.run.asTheRunNames(path)
	line := asked.Line + 1 - a.firstLine
	var targets []dap.GotoTarget
	for _, row := range play.Outline() {
		covers := row.Pos.Line <= line && line <= max(row.Pos.Line, row.EndLine)
		if row.HasCells() && row.Pos != play.Pos && a.run.pathOf(row.Pos) == path && covers {
			targets = append(targets, dap.GotoTarget{Id: row.IDFor(nil), Label: row.Title, Line: row.Pos.Line - 1 + a.firstLine})
		}
	}
	if targets == nil {
		return nil, errors.New("the play that is running has no task on this line")
	}
	return &dap.GotoTargetsResponse{Body: dap.GotoTargetsResponseBody{Targets: targets}}, nil
}
