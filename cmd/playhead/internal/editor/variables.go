package editor

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/runner/steer"
)

// reference is something that the editor may expand. All that it leads to comes from the run masked.
type reference struct {
	kind  referenceKind
	hosts []string
	path  []string        // from the scope, or from the expression
	text  string          // the expression
	value json.RawMessage // of a part of a result
}

type referenceKind int

const (
	variablesScope referenceKind = iota
	argumentsScope
	routeScope
	jsonPart
	expression
)

func (a *adapter) refer(r reference) int {
	a.references = append(a.references, r)
	return len(a.references)
}

func (a *adapter) referred(number int) (reference, error) {
	if number < 1 || number > len(a.references) {
		return reference{}, errors.New("the run has gone on since that was shown")
	}
	return a.references[number-1], nil
}

func (a *adapter) scopes(frame int) (dap.ResponseMessage, error) {
	hosts := a.run.hostsOf(frame / framesOfAThread)
	if hosts == nil {
		return nil, errors.New("there is no such frame")
	}
	var scopes []dap.Scope
	add := func(name, hint string, r reference) {
		r.hosts = hosts
		scopes = append(scopes, dap.Scope{Name: name, PresentationHint: hint, VariablesReference: a.refer(r)})
	}
	hold := a.run.holdOf(hosts)
	if hold != nil {
		add("Arguments", "arguments", reference{kind: argumentsScope})
	}
	add("Route", "", reference{kind: routeScope})
	if hold != nil && hold.Result != nil {
		add("Result", "returnValue", reference{kind: jsonPart, value: hold.Result})
	}
	add("Variables", "locals", reference{kind: variablesScope})
	return &dap.ScopesResponse{Body: dap.ScopesResponseBody{Scopes: scopes}}, nil
}

func (a *adapter) variables(number int) (dap.ResponseMessage, error) {
	r, err := a.referred(number)
	if err != nil {
		return nil, err
	}
	listed := []dap.Variable{}
	switch r.kind {
	case argumentsScope:
		listed = append(listed, a.parts(a.arguments(r.hosts))...)
	case jsonPart:
		listed = append(listed, a.parts(r.value)...)
	case routeScope:
		listed, err = a.route(r.hosts)
	default:
		listed, err = a.entries(r)
	}
	return &dap.VariablesResponse{Body: dap.VariablesResponseBody{Variables: listed}}, err
}

// arguments asks the run, since a fix may be newer than the last event.
func (a *adapter) arguments(hosts []string) json.RawMessage {
	if status, err := a.do(steer.Status{}); err == nil && status.Stop != nil && a.run.Stop != nil {
		a.run.Stop = status.Stop
	}
	if hold := a.run.holdOf(hosts); hold != nil {
		return hold.Args
	}
	return nil
}

// parts lists the members of a JSON object or array.
func (a *adapter) parts(value json.RawMessage) []dap.Variable {
	names, parts := state.Members(value)
	return lists.Map(names, func(name string) dap.Variable {
		part := parts[name]
		v := dap.Variable{Name: name, Value: string(part)}
		if len(part) > 2 && (part[0] == '{' || part[0] == '[') {
			v.VariablesReference = a.refer(reference{kind: jsonPart, value: part})
		}
		return v
	})
}

func (a *adapter) route(hosts []string) ([]dap.Variable, error) {
	reply, err := a.do(steer.Route{Target: steer.Target{Hosts: hosts}, MostItems: 1})
	if err != nil {
		return nil, err
	}
	var listed []dap.Variable
	for _, fact := range reply.Routes[0].Explain(nil) {
		if fact.Label == "" {
			listed[len(listed)-1].Type += "; " + origin(fact.Why, fact.Pos)
		} else {
			listed = append(listed, dap.Variable{Name: fact.Label, Value: fact.Value, Type: origin(fact.Why, fact.Pos)})
		}
	}
	return listed, nil
}

// origin stands where another language has a variable's type.
func origin(what string, pos event.Pos) string {
	if pos.File == "" {
		return what
	}
	return what + ", " + pos.String()
}

func (a *adapter) entries(r reference) ([]dap.Variable, error) {
	target := steer.Target{Hosts: r.hosts}
	var asked steer.Request = steer.Variables{Target: target, Path: r.path}
	if r.kind == expression {
		asked = steer.Evaluate{Target: target, Expression: r.text, Path: r.path}
	}
	reply, err := a.do(asked)
	if err != nil {
		return nil, err
	}
	if r.kind == expression {
		reply.Variables = reply.Variables[1:]
	}
	listed := []dap.Variable{}
	for _, v := range reply.Variables {
		inner := r
		inner.path = append(slices.Clip(r.path), v.Name)
		one := dap.Variable{Name: v.Name, Value: v.Value, Type: origin(v.Origin, v.Pos)}
		if r.kind == variablesScope {
			one.EvaluateName = pathText(inner.path)
		}
		if v.Children > 0 {
			one.VariablesReference = a.refer(inner)
		}
		listed = append(listed, one)
	}
	return listed, nil
}

func pathText(path []string) string {
	text := path[0]
	for _, step := range path[1:] {
		if _, err := strconv.Atoi(step); err == nil {
			text += "[" + step + "]"
		} else {
			text += "['" + step + "']"
		}
	}
	return text
}

// evaluate shows a value masked. Only a line typed in the console may be a command, such as the `print` that reveals.
func (a *adapter) evaluate(asked *dap.EvaluateRequest) (dap.ResponseMessage, error) {
	hosts, text := a.run.hostsOf(asked.Arguments.FrameId/framesOfAThread), asked.Arguments.Expression
	typed := asked.Arguments.Context == "repl"
	if typed && len(a.run.Questions) > 0 {
		_, err := a.do(steer.Answer{Question: a.run.Questions[0].Seq, Text: text})
		return &dap.EvaluateResponse{}, err
	}
	if line, forced := strings.CutPrefix(text, ":"); typed && forced {
		return nil, a.command(asked, hosts, line)
	}
	reply, err := a.do(steer.Evaluate{Target: steer.Target{Hosts: hosts}, Expression: text})
	if err != nil {
		// A single word such as `n` is more likely a variable that is missing than a wish to go on.
		if line, parseErr := console.Parse(text); typed && parseErr == nil && line.Argument != "" {
			return nil, a.command(asked, hosts, text)
		}
		return nil, err
	}
	value := reply.Variables[0]
	response := &dap.EvaluateResponse{Body: dap.EvaluateResponseBody{Result: value.Value}}
	if value.Children > 0 {
		response.Body.VariablesReference = a.refer(reference{kind: expression, hosts: hosts, text: text})
	}
	return response, nil
}

// command runs a debugger command aside, since it may take as long as a host does.
func (a *adapter) command(asked *dap.EvaluateRequest, hosts []string, line string) error {
	if parsed, err := console.Parse(line); err == nil && parsed.Command.Name == "detach" {
		return a.detach(asked)
	}
	var cell steer.Cell
	if hosts != nil {
		cell.Host = hosts[0]
	}
	go func() {
		answer := cmp.Or(a.console.ExecuteAt(a.ctx, cell, line).Answer, &event.Event{})
		if answer.Problem != nil {
			a.respond(&asked.Request, nil, answer.Problem)
			return
		}
		a.respond(&asked.Request, &dap.EvaluateResponse{Body: dap.EvaluateResponseBody{Result: answer.Text}}, nil)
	}()
	return errLater
}

func (a *adapter) setVariable(asked dap.SetVariableArguments) (dap.ResponseMessage, error) {
	r, err := a.referred(asked.VariablesReference)
	if err != nil {
		return nil, err
	}
	target := steer.Target{Hosts: r.hosts}
	var change steer.Request
	switch r.kind {
	case argumentsScope:
		change = steer.Arg{Target: target, Name: asked.Name, YAML: asked.Value}
	case variablesScope:
		change = steer.Set{Target: target, Name: pathText(append(slices.Clip(r.path), asked.Name)), YAML: asked.Value}
	default:
		return nil, errors.New("only a variable or a whole argument can be changed")
	}
	if _, err := a.do(change); err != nil {
		return nil, err
	}
	listed := a.parts(a.arguments(r.hosts))
	if r.kind == variablesScope {
		listed, err = a.entries(r)
	}
	response := &dap.SetVariableResponse{Body: dap.SetVariableResponseBody{Value: asked.Value}}
	if now, found := lists.Find(listed, func(v dap.Variable) bool { return v.Name == asked.Name }); found {
		response.Body = dap.SetVariableResponseBody{Value: now.Value, Type: now.Type, VariablesReference: now.VariablesReference}
	}
	return response, err
}
