package emit

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"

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

// A shorter key or number is too likely to match a secret by chance.
const (
	longKey          = 12
	longKeyWithDigit = 7
	longNumber       = 4
)

// statusFields say how a task ended. Readers of a result depend on their types.
var statusFields = []string{"attempts", "changed", "failed", "rc", "skipped", "unreachable"}

// mapText passes the texts of a value through hide, and the keys and numbers that could be secrets.
func mapText(v any, hide func(string) string) any {
	return mapEntries(v, func(key, value any) (any, any) {
		name, isNamed := key.(string)
		if isNamed && templating.IsShort(value) && !slices.Contains(statusFields, name) && hide(templating.KeyText(name)) == Mask {
			value = Mask
		}
		if isNamed {
			key = hideKey(name, hide)
		}
		return key, hideScalar(value, hide)
	})
}

// hideKey masks a key like any text, unless it could be a field of a result, which readers look for by name.
func hideKey(key string, hide func(string) string) string {
	if strings.Trim(key, "abcdefghijklmnopqrstuvwxyz_0123456789") != "" {
		return hide(key)
	}
	mayBeSecret := len(key) >= longKey || len(key) >= longKeyWithDigit && strings.ContainsAny(key, "0123456789")
	if mayBeSecret && hide(key) == Mask {
		return Mask
	}
	return key
}

// hideScalar masks a text in part, and a number or a date as a whole. It leaves a list or a dictionary as it is.
func hideScalar(v any, hide func(string) string) any {
	if text, ok := templating.AsString(v); ok {
		return hide(text)
	}
	switch v.(type) {
	case nil, bool, []any, *templating.Dict, templating.Scope:
		return v
	}
	if text := templating.Str(v); len(text) >= longNumber && hide(text) == Mask {
		return Mask
	}
	return v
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

// Written is JSON for a value that may hold passwords under their names, and vaults that are still closed.
func Written(v any) json.RawMessage {
	return JSON(mapEntries(HideByName(v), func(key, value any) (any, any) {
		if _, isVaulted := templating.Ciphertext(value); isVaulted {
			return key, Mask
		}
		return key, value
	}))
}
