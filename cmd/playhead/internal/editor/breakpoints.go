package editor

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/google/go-dap"

	"playhead/runner/steer"
)

// filters are the states that an editor offers to stop at. Each is named as --break names it.
var filters = []dap.ExceptionBreakpointsFilter{
	{Filter: "failed", Label: "Failed tasks", Description: "A failure that nothing rescues or ignores", Default: true},
	{Filter: "unreachable", Label: "Unreachable hosts"},
	{Filter: "hazard", Label: "Hazards", Description: "A likely mistake, such as facts gathered for the wrong host"},
	{Filter: "changed", Label: "Changes"},
}

func (a *adapter) clear(file string) {
	for _, number := range a.breaks[file] {
		_, _ = a.do(steer.Delete{Breakpoint: number}) // another client may have deleted it
	}
	delete(a.breaks, file)
}

func (a *adapter) add(file, spec string) (steer.Reply, error) {
	reply, err := a.do(steer.Break{Spec: spec, Own: true})
	if err == nil {
		a.breaks[file] = append(a.breaks[file], reply.Breaks[0].Number)
	}
	return reply, err
}

func (a *adapter) setFilters(names []string) error {
	a.clear("")
	if a.noDebug {
		return nil
	}
	for _, name := range names {
		if !slices.ContainsFunc(filters, func(f dap.ExceptionBreakpointsFilter) bool { return f.Filter == name }) {
			return fmt.Errorf("playhead has no exception filter '%s'", name)
		}
		if _, err := a.add("", name); err != nil {
			return err
		}
	}
	return nil
}

func (a *adapter) setBreakpoints(asked dap.SetBreakpointsArguments) (dap.ResponseMessage, error) {
	if asked.Source.Path == "" {
		return nil, errors.New("a breakpoint needs its file's path")
	}
	file := a.run.asTheRunNames(asked.Source.Path)
	a.clear(file)
	response := &dap.SetBreakpointsResponse{Body: dap.SetBreakpointsResponseBody{Breakpoints: []dap.Breakpoint{}}}
	for _, wanted := range asked.Breakpoints {
		made := a.setBreakpoint(file, wanted)
		made.Source, made.Line = &asked.Source, wanted.Line
		response.Body.Breakpoints = append(response.Body.Breakpoints, made)
	}
	return response, nil
}

func (a *adapter) setBreakpoint(file string, wanted dap.SourceBreakpoint) dap.Breakpoint {
	if a.noDebug {
		return dap.Breakpoint{Message: "the run was started without debugging"}
	}
	if wanted.HitCondition != "" || wanted.LogMessage != "" {
		return dap.Breakpoint{Message: "playhead does not support hit counts or log messages"}
	}
	spec := fmt.Sprintf("%s:%d", file, wanted.Line+1-a.firstLine)
	if wanted.Condition != "" {
		spec += " if " + wanted.Condition
	}
	reply, err := a.add(file, spec)
	if err != nil {
		return dap.Breakpoint{Message: err.Error()}
	}
	return dap.Breakpoint{Id: reply.Breaks[0].Number, Verified: reply.Warning == "", Message: reply.Warning}
}

// asTheRunNames gives the path by which the run knows a file, which the editor may reach through a link.
func (p *runView) asTheRunNames(path string) string {
	realDir, dirErr := filepath.EvalSymlinks(p.Info.Dir)
	realFile, fileErr := filepath.EvalSymlinks(path)
	if relative, err := filepath.Rel(p.Info.Dir, path); err == nil && filepath.IsLocal(relative) || dirErr != nil || fileErr != nil {
		return path
	}
	if relative, err := filepath.Rel(realDir, realFile); err == nil && filepath.IsLocal(relative) {
		return filepath.Join(p.Info.Dir, relative)
	}
	return path
}
