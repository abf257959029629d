package emit

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"

	"playhead/runner/internal/vars"
	"playhead/templating"
)

// JSON writes a value as events carry it. A float that JSON cannot hold becomes text.
func JSON(v any) json.RawMessage {
	style := templating.JSONStyle{Sort: true, Spaced: true}
	text := templating.JSON(v, style)
	if !bytes.Contains(text, []byte("NaN")) && !bytes.Contains(text, []byte("Infinity")) {
		return text
	}
	return templating.JSON(mapEntries(v, func(key, value any) (any, any) {
		if f, ok := value.(float64); ok && (math.IsNaN(f) || math.IsInf(f, 0)) {
			return key, string(templating.JSON(f, style))
		}
		return key, value
	}), style)
}

// mapEntries copies a value, passing it and each of its members through change. Only a dictionary's members have a key.
func mapEntries(v any, change func(key, value any) (any, any)) any {
	_, v = change(nil, v)
	return mapMembers(v, change)
}

func mapMembers(v any, change func(key, value any) (any, any)) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = mapEntries(item, change)
		}
		return list
	case *templating.Dict:
		dict := templating.NewDict()
		for key, value := range v.All() {
			key, value = change(key, value)
			dict.Set(key, mapMembers(value, change))
		}
		return dict
	}
	return v
}

// A shorter key or a smaller number is too likely to match a secret by chance.
const (
	longKey     = 12
	largeNumber = 100_000
)

// mapText passes the texts of a value through hide, and the keys and numbers that could be secrets.
func mapText(v any, hide func(string) string) any {
	return mapEntries(v, func(key, value any) (any, any) {
		if name, ok := key.(string); ok && len(name) >= longKey && hide(name) == Mask {
			key = Mask
		}
		if n, ok := value.(int); ok && n >= largeNumber && hide(strconv.Itoa(n)) == Mask {
			return key, Mask
		}
		if text, ok := templating.AsString(value); ok {
			return key, hide(text)
		}
		return key, value
	})
}

// HideByName masks, at any depth, each value that is kept under a password's name.
func HideByName(v any) any {
	return mapEntries(v, func(key, value any) (any, any) {
		if key != nil && vars.IsPassword(templating.Str(key)) {
			return key, Mask
		}
		return key, value
	})
}
