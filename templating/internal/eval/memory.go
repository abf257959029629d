package eval

import (
	"crypto/sha256"
	"encoding/hex"
	"math/rand/v2"
	"slices"

	"playhead/runner/lib/fqcn"
	"playhead/templating/internal/lookup"
	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

// Memory notes the answers that may differ from one asking to the next: those of plugins, of lookups with effects, and of
// chance, the clock and tests of paths. Given them back, a template renders as it did before. It is for one goroutine at a time.
type Memory struct {
	earlier *value.Dict // by question, a list of answers
	used    map[string]int
	strict  bool
	noted   *value.Dict
}

// Replay forgets what was noted, and answers from earlier, which Take gave, for as long as that has answers. If strict,
// a plugin or a lookup with effects that it has no answer for fails with ErrEffect.
func (m *Memory) Replay(earlier *value.Dict, strict bool) {
	*m = Memory{earlier: earlier, strict: strict}
}

// Strict reports whether nothing with an effect may run. m may be nil.
func (m *Memory) Strict() bool { return m != nil && m.strict }

// Take gives the answers that were noted since the last call, or nil if there were none.
func (m *Memory) Take() *value.Dict {
	noted := m.noted
	m.noted = nil
	return noted
}

func (m *Memory) recall(question string) (answer any, found bool) {
	answers, _ := m.earlier.Value(question).([]any)
	next := m.used[question]
	if next >= len(answers) {
		return nil, false
	}
	if m.used == nil {
		m.used = map[string]int{}
	}
	m.used[question]++
	return answers[next], true
}

// answer gives the earlier answer to a question, or else asks. m may be nil.
func (m *Memory) answer(parts []any, ask func() any) any {
	if m == nil {
		return ask()
	}
	sum := sha256.Sum256([]byte(value.Repr(parts)))
	question := hex.EncodeToString(sum[:12])
	answer, found := m.recall(question)
	if !found {
		answer = ask()
	}
	if _, isFallback := answer.(python.Fallback); isFallback || value.IsUndefined(answer) {
		return answer
	}
	if m.noted == nil {
		m.noted = value.NewDict()
	}
	answers, _ := m.noted.Value(question).([]any)
	m.noted.Set(question, append(answers, answer))
	return answer
}

// effectsForbidden reports whether plugins and lookups with effects must fail.
func (e *Env) effectsForbidden() bool { return e.NoEffects || e.Memory.Strict() }

// lookupVaries reports whether a built-in lookup may give another answer when it is asked again.
func lookupVaries(name string) bool {
	return slices.Contains([]string{"pipe", "lines", "url", "password", "random_choice"}, lookup.ShortName(name))
}

// callRemembering calls a built-in filter, test or function, through the memory if its answer may vary.
func (st *state) callRemembering(b *python.Builtin, name string, self any, args python.Args) any {
	if st.env.Memory == nil {
		return b.Call(st, name, self, args)
	}
	switch short := fqcn.Short(name); short {
	case "random":
		args = st.withSeed(args, 2)
	case "shuffle":
		args = st.withSeed(args, 0)
	case "now", "today", "utcnow", "strftime", "password_hash", "vault", "lipsum",
		"exists", "link_exists", "file", "is_file", "directory", "is_dir", "link", "is_link", "mount", "is_mount", "same_file", "is_same_file":
		return st.env.Memory.answer(plainArguments(short, self, args), func() any { return b.Call(st, name, self, args) })
	}
	return b.Call(st, name, self, args)
}

// withSeed gives a filter a remembered seed, unless it has one by name or at that place among its arguments.
func (st *state) withSeed(args python.Args, place int) python.Args {
	if _, named := args.Named.Get("seed"); named || len(args.Positional) > place {
		return args
	}
	args.Named = args.Named.Clone()
	args.Named.Set("seed", st.env.Memory.answer([]any{"seed"}, func() any { return 1 + rand.IntN(1<<62) }))
	return args
}

// plainArguments lists a call's name and those of its arguments that can be printed without rendering anything.
func plainArguments(name string, self any, args python.Args) []any {
	return slices.DeleteFunc(slices.Concat([]any{name, self}, args.Positional, args.Named.Values()), func(v any) bool {
		switch v.(type) {
		case string, *value.Text, int, float64, bool, value.Date:
			return false
		}
		return true
	})
}
