package outline

import (
	"context"
	"slices"

	"playhead/templating"
)

// Prompt asks for the play's vars_prompt, but for what -e gives and what a resumed run was told before.
func (p *Play) Prompt(ctx context.Context) error {
	whole := p.Outline
	earlier := whole.ledger.Past().Answers[p.Key]
	for _, written := range p.Written.Prompts {
		rendered, err := p.render(written, p.Written.Root)
		if err != nil {
			return err
		}
		entry := rendered.(*templating.Dict)
		name := templating.Str(entry.Value("name"))
		if whole.store.IsExtra(name) {
			continue
		}
		answer, known := earlier.Get(name)
		if known && IsPrivate(entry) && entry.Value("encrypt") == nil {
			whole.stream.AddPassword(templating.Str(answer))
		}
		if !known {
			if answer, err = p.answer(ctx, name, entry, written.Pos()); err != nil {
				return err
			}
		}
		p.Vars.Prompted.SetAt(name, answer, written.Pos())
	}
	whole.ledger.KeepAnswers(p.Key, p.Vars.Prompted)
	return nil
}

// IsPrivate reports whether the answer to an entry of vars_prompt is typed unseen.
func IsPrivate(entry *templating.Dict) bool {
	private, given := templating.Bool(entry.Value("private"))
	return private || !given || entry.Value("private") == nil
}

func (p *Play) answer(ctx context.Context, name string, entry *templating.Dict, pos templating.Pos) (any, error) {
	answer, err := p.ask(ctx, name, entry)
	scheme := entry.Value("encrypt")
	if scheme == nil || err != nil {
		return answer, err
	}
	scope, err := p.ScopeAt(p.Written.Root)
	if err != nil {
		return nil, err
	}
	hash := templating.Trust("answer | password_hash(scheme, salt=salt, salt_size=size)", pos)
	given := templating.DictOf("answer", answer, "scheme", scheme, "salt", entry.Value("salt"), "size", entry.Value("salt_size"))
	return p.EnvOf(p.Written.Root).Eval(hash, scope.With(given))
}

func (p *Play) ask(ctx context.Context, name string, entry *templating.Dict) (string, error) {
	stream, otherwise := p.Outline.stream, entry.Value("default")
	if !stream.Interactive() {
		stream.Warn("vars_prompt does not ask for '" + name + "', because there is no terminal; give it with -e")
		return templating.Str(otherwise), nil
	}
	question := name
	if text := entry.Value("prompt"); text != nil {
		question = templating.Str(text)
	}
	if otherwise != nil {
		question += " [" + templating.Str(otherwise) + "]"
	}
	confirm, _ := templating.Bool(entry.Value("confirm"))
	for {
		answer, err := stream.Ask(ctx, question+": ", IsPrivate(entry))
		again := answer
		if confirm && err == nil {
			again, err = stream.Ask(ctx, "confirm "+question+": ", IsPrivate(entry))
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

// Prompted reports whether Prompt would ask nothing, because an earlier attempt was told all.
func (p *Play) Prompted() bool {
	_, begun := p.Outline.ledger.Past().Batches[p.Key]
	earlier := p.Outline.ledger.Past().Answers[p.Key]
	isOpen := func(prompt *templating.Dict) bool {
		name := templating.Str(prompt.Value("name"))
		_, known := earlier.Get(name)
		return !known && !p.Outline.store.IsExtra(name)
	}
	return len(p.Written.Prompts) == 0 || begun && !slices.ContainsFunc(p.Written.Prompts, isOpen)
}
