package turn

import (
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/templating"
)

// What is kept only to explain a cell is bounded, so that its cost does not outgrow the job.
const (
	explainedHosts = 500  // of a batch
	explainedItems = 100  // of a loop
	longestValue   = 400  // characters
	longestArgs    = 4000 // characters
	mostWrites     = 30
)

func (s *HostTask) explains() bool {
	return s.preparer().Explain && !s.Env.NoEffects && s.Host.Position.Order < explainedHosts && s.Index < explainedItems
}

// Inputs is what went into a turn and the variables that came out, or nil if they are not kept.
func (s *HostTask) Inputs(o *Outcome) *event.Inputs {
	t := o.Turn
	if t.reads == nil {
		return nil
	}
	in := &event.Inputs{Wrote: s.wrote(o)}
	if t.Hidden {
		return in
	}
	if t.Args.Len() > 0 {
		budget := longestArgs
		in.Args = emit.JSON(view.Clip(&s.stream().Secrets, s.ShownArgs(t), &budget))
	}
	source := s.sourceFile(t)
	if source != nil {
		in.Files = []event.File{source.File}
	}
	for _, read := range t.reads.List {
		in.Reads = s.appendRead(in.Reads, read, t, source)
	}
	return in
}

func (s *HostTask) wrote(o *Outcome) []event.Variable {
	if o.Control.Vars == nil && s.Node.Get(playbook.Register) == nil {
		return nil
	}
	pos, gathers := s.stream().Place(s.Node.Pos), Traits(o.Turn.Module).Has(spec.GivesFacts)
	var wrote []event.Variable
	for key, value := range s.Writes(o).All() {
		v := event.Variable{Name: templating.Str(key), Value: emit.Mask, Origin: o.Turn.Module.Name, Pos: pos}
		if slices.Contains(s.Node.Registers(), v.Name) {
			v.Origin = event.Registered
		} else if gathers || len(wrote) == mostWrites {
			continue
		}
		if secrets := &s.stream().Secrets; !o.Turn.Hidden {
			v.Value = brief(secrets, key, value)
		}
		wrote = append(wrote, v)
	}
	return wrote
}

// appendRead adds a definition that was read. Of facts and results it adds only the parts that the task names,
// since the rest, such as times, differs in every run.
func (s *HostTask) appendRead(list []event.Variable, read vars.Read, t *Prepared, source *sourceFile) []event.Variable {
	v := event.Variable{Name: read.Name, Value: emit.Mask, Origin: read.Origin, Pos: s.stream().Place(read.Pos())}
	secrets := &s.stream().Secrets
	if read.Host != s.Host.Vars && read.Host != nil && read.Owner != "" {
		v.Name = "hostvars['" + secrets.HideDelegate(read.Host.Name) + "']." + read.Name
	}
	if read.Hidden || vars.IsPassword(read.Name) {
		return append(list, v)
	}
	if _, isDict := read.Value.(*templating.Dict); isDict && (read.Level == vars.Learned || read.Level == vars.BuiltIn) {
		before := len(list)
		for _, path := range s.paths(t, source) {
			if rest, ok := strings.CutPrefix(path, read.Name+"."); ok {
				part := v
				name, value := dig(secrets, read.Value, rest)
				part.Name, part.Value = v.Name+name, view.Brief(secrets, value, longestValue)
				if !slices.Contains(list[before:], part) && name != "" {
					list = append(list, part)
				}
			}
		}
		if len(list) > before || read.Level == vars.BuiltIn {
			return list
		}
	}
	v.Value = brief(secrets, read.Name, read.Value)
	return append(list, v)
}

// brief shows a variable's value on one line.
func brief(secrets *emit.Secrets, name, value any) string {
	if secrets.HidesEntry(name, value) {
		return emit.Mask
	}
	return view.Brief(secrets, value, longestValue)
}

// dig follows a dotted path as far as dictionaries go, and gives the part that it followed.
func dig(secrets *emit.Secrets, v any, path string) (followed string, value any) {
	for key := range strings.SplitSeq(path, ".") {
		dict, _ := v.(*templating.Dict)
		inner, ok := dict.Get(key)
		if !ok {
			break
		}
		followed, v = followed+"."+key, inner
		if secrets.HidesEntry(key, inner) {
			return followed, emit.Mask
		}
	}
	return followed, v
}

// paths lists the paths that a turn's templates name: the task's own, its file's, and those of the variables that it read.
func (s *HostTask) paths(t *Prepared, source *sourceFile) []string {
	paths := s.preparer().inputs.pathsOf(s.Node)
	if source != nil {
		paths = slices.Concat(paths, source.paths)
	}
	for _, read := range t.reads.List {
		if text, ok := read.Value.(*templating.Text); ok && text.IsTemplate() {
			paths = slices.Concat(paths, templating.Names(text))
		}
	}
	return paths
}
