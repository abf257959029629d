package value

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// MaxDigits is Python's own limit on converting text to an integer.
const MaxDigits = 4300

// AsInt returns v as an int if it is an integer that fits, or a boolean.
func AsInt(v any) (int, bool) {
	switch v := v.(type) {
	case int:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// AsBig returns any integer or boolean as a big.Int, which the caller must not change.
func AsBig(v any) (*big.Int, bool) {
	if n, ok := AsInt(v); ok {
		return big.NewInt(int64(n)), true
	}
	n, ok := v.(*big.Int)
	return n, ok
}

// AsFloat returns any number or boolean as a float.
func AsFloat(v any) (float64, bool) {
	switch v := v.(type) {
	case float64:
		return v, true
	case *big.Int:
		f, _ := v.Float64()
		return f, true
	}
	n, ok := AsInt(v)
	return float64(n), ok
}

// FromBig returns n as an int if it fits.
func FromBig(n *big.Int) any {
	if n.IsInt64() {
		return int(n.Int64())
	}
	return n
}

// ParseDigits reads an optionally signed integer of any size, without prefix or underscores.
func ParseDigits(text string, base int) (any, bool) {
	if n, err := strconv.ParseInt(text, base, 64); err == nil {
		return int(n), true
	}
	if len(text) > MaxDigits || base < 2 || base > 36 {
		return nil, false
	}
	n, ok := new(big.Int).SetString(text, base)
	if !ok {
		return nil, false
	}
	return FromBig(n), true
}

// FormatFloat is Python's repr of a float.
func FormatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size >= 1e16 || size != 0 && size < 1e-4:
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
