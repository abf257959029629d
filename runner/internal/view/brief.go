package view

import (
	"strconv"

	"playhead/runner/internal/emit"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// OneLine is how many characters of a value fit in a list.
const OneLine = 200

// Brief shows a value on one line of about so many characters, without secrets. Its cost does not grow with the value.
func Brief(secrets *emit.Secrets, v any, longest int) string {
	budget := longest
	return emit.Cut(string(templating.JSON(Clip(secrets, v, &budget), templating.JSONStyle{Spaced: true})), longest)
}

const more = "…"

// Clip copies a value without its secrets, until about so many characters are spent. It renders and decrypts nothing.
func Clip(secrets *emit.Secrets, v any, budget *int) any {
	*budget -= 2
	switch v := v.(type) {
	case []any:
		list := make([]any, 0, min(len(v), 16))
		for _, item := range v {
			if *budget < 0 {
				return append(list, more)
			}
			list = append(list, Clip(secrets, item, budget))
		}
		return list
	case *templating.Dict:
		dict := templating.NewDict()
		for key, value := range v.All() {
			if *budget < 0 {
				dict.Set(more, more)
				break
			}
			*budget -= len(templating.Str(key))
			dict.Set(key, Clip(secrets, masked(secrets, key, value), budget))
		}
		return dict
	case templating.Scope:
		return more
	case vars.Unknown:
		return "(only the run can tell: " + v.Error() + ")"
	case interface{ Ciphertext() string }:
		return emit.Mask
	}
	text, isText := templating.AsString(v)
	if !isText {
		return secrets.HideIn(v)
	}
	// A secret is masked before the cut, which would disguise it.
	text = emit.Cut(secrets.Hide(text), max(*budget, 40))
	*budget -= len(text)
	return text
}

func masked(secrets *emit.Secrets, key, value any) any {
	if secrets.HidesEntry(key, value) {
		return emit.Mask
	}
	return value
}

// Entries lists what a list or a dictionary holds, with a mask for whatever is secret by its key.
func Entries(secrets *emit.Secrets, v any) (names []string, values []any) {
	switch v := v.(type) {
	case []any:
		for i := range v {
			names = append(names, strconv.Itoa(i))
		}
		return names, v
	case *templating.Dict:
		for key, value := range v.All() {
			names = append(names, templating.Str(key))
			values = append(values, masked(secrets, key, value))
		}
	}
	return names, values
}

// Size is how many entries a list or a dictionary has.
func Size(v any) int {
	switch v := v.(type) {
	case []any:
		return len(v)
	case *templating.Dict:
		return v.Len()
	}
	return 0
}
