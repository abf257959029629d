package vault

import (
	"slices"

	"playhead/templating/internal/value"
)

// A boolean or a short number cannot be masked by its text, which is everywhere. So the keys under which a vault holds
// one are remembered instead, and it is masked wherever it stands under such a key.

// IsShort reports whether a value is a boolean, a number of under four digits, or a list that holds one.
func IsShort(x any) bool {
	switch x := x.(type) {
	case bool:
		return true
	case int, float64:
		return len(value.Str(x)) < prefixSize
	case []any:
		return slices.ContainsFunc(x, IsShort)
	}
	return false
}

// KeyText is what such a key is remembered as. Mask hides it like any other secret.
func KeyText(key any) string { return "\x00\x00" + value.Str(key) + "\x00\x00" }

// ConcealShort remembers each key that has a short value under it, at any depth, and reports whether there is such a value.
func (v *Vault) ConcealShort(x any) (found bool) {
	switch x := x.(type) {
	case []any:
		for _, item := range x {
			found = v.ConcealShort(item) || found
		}
	case *value.Dict:
		for key, member := range x.All() {
			if v.ConcealShort(member) {
				v.Conceal(KeyText(key))
				found = true
			}
		}
	default:
		return IsShort(x)
	}
	return found
}

// HidesKey reports whether ConcealShort has found a key.
func (v *Vault) HidesKey(key any) bool { return v.HasSecrets() && v.IsSecret(KeyText(key)) }
