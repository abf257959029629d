package editor

import (
	"path/filepath"

	"github.com/google/go-dap"

	"playhead/runner/console"
	"playhead/runner/report"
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
	_, err = output{a, "console"}.Write([]byte(report.Harmless(text) + "\n"))
	return err
}

// gotoTargets lists the tasks of the current batch that cover a line. Each is known by its row.
func (a *adapter) gotoTargets(asked dap.GotoTargetsArguments) (dap.ResponseMessage, error) {
	response := &dap.GotoTargetsResponse{Body: dap.GotoTargetsResponseBody{Targets: []dap.GotoTarget{}}}
	play := a.run.Current()
	if play == nil {
		return response, nil
	}
	line := asked.Line + 1 - a.firstLine
	for _, row := range play.Outline() {
		path := row.Pos.File
		if !filepath.IsAbs(path) {
			path = filepath.Join(a.run.Info.Dir, path)
		}
		covers := row.Pos.Line <= line && line <= max(row.Pos.Line, row.EndLine)
		if row.HasCells() && row.Pos != play.Pos && path == asked.Source.Path && covers {
			target := dap.GotoTarget{Id: row.IDFor(nil), Label: row.Title, Line: row.Pos.Line - 1 + a.firstLine}
			response.Body.Targets = append(response.Body.Targets, target)
		}
	}
	return response, nil
}
