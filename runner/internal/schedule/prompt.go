package schedule

import (
	"slices"

	"playhead/runner/internal/vars"
	"playhead/templating"
)

// prompt asks for the play's vars_prompt, but for those that -e gives.
func (p *play) prompt() error {
	p.vars.Prompted = templating.NewDict()
	for _, written := range p.written.Prompts {
		scope, err := p.scopeAt(p.written.Root)
		if err != nil {
			return err
		}
		env := p.envOf(p.written.Root)
		rendered, err := env.Render(written, scope)
		if err != nil {
			return err
		}
		entry := rendered.(*templating.Dict)
		name := templating.Str(field(entry, "name"))
		if slices.ContainsFunc(p.Store.Extra, func(l vars.Layer) bool { _, ok := l.Vars.Get(name); return ok }) {
			continue
		}
		answer, err := p.ask(name, entry)
		if err != nil {
			return err
		}
		if scheme := field(entry, "encrypt"); scheme != nil {
			hash := templating.Trust("answer | password_hash(scheme, salt=salt, salt_size=size)", written.Pos())
			given := templating.DictOf("answer", answer, "scheme", scheme, "salt", field(entry, "salt"), "size", field(entry, "salt_size"))
			if answer, err = env.Eval(hash, scope.With(given)); err != nil {
				return err
			}
		}
		p.vars.Prompted.SetAt(name, answer, written.Pos())
	}
	return nil
}

func (p *play) ask(name string, entry *templating.Dict) (any, error) {
	otherwise := field(entry, "default")
	if !p.Stream.Interactive() {
		p.Stream.Warn("vars_prompt does not ask for '" + name + "', because there is no terminal; give it with -e")
		return templating.Str(otherwise), nil
	}
	question := name
	if text := field(entry, "prompt"); text != nil {
		question = templating.Str(text)
	}
	private, given := templating.Bool(field(entry, "private"))
	private = private || !given || field(entry, "private") == nil
	if otherwise != nil {
		question += " [" + templating.Str(otherwise) + "]"
	}
	for confirm, _ := templating.Bool(field(entry, "confirm")); ; {
		answer, err := p.Ask(question+": ", private)
		again := answer
		if confirm && err == nil {
			again, err = p.Ask("confirm "+question+": ", private)
		}
		switch {
		case err == nil && again != answer:
			question = "the two did not match; " + name
		case answer == "" && otherwise != nil:
			return templating.Str(otherwise), err
		default:
			return answer, err
		}
	}
}

func field(d *templating.Dict, key string) any {
	v, _ := d.Get(key)
	return v
}
