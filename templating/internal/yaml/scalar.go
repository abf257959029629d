package yaml

import (
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"playhead/templating/internal/value"
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) })
}

var (
	intPattern   = lazyPattern(`[-+]?(?:0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(?::[0-5]?[0-9])*)`)
	floatPattern = lazyPattern(`(?:[-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*`)
	timePattern  = lazyPattern(`(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|([-+]\d\d?)(?::(\d\d))?))?)?`)
)

// resolve gives a plain scalar its YAML 1.1 type; ok is false for text.
func resolve(text string) (v any, ok bool) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil, true
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true, true
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false, true
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1), true
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1), true
	case ".nan", ".NaN", ".NAN":
		return math.NaN(), true
	}
	if strings.IndexByte("0123456789+-.", text[0]) < 0 {
		return nil, false
	}
	if n, err := strconv.Atoi(text); err == nil && text[0] > '0' {
		return n, true
	}
	switch {
	case intPattern().MatchString(text):
		return parseInt(text)
	case floatPattern().MatchString(text):
		return parseFloat(text)
	}
	return parseDate(text)
}

func resolveAs(tag, text string) (any, bool) {
	switch tag {
	case "!!null":
		return nil, true
	case "!!int":
		return parseInt(text)
	case "!!timestamp":
		return parseDate(text)
	}
	v, _ := resolve(strings.ToLower(text))
	if tag == "!!bool" {
		_, ok := v.(bool)
		return v, ok
	}
	if f, ok := v.(float64); ok {
		return f, true
	}
	return parseFloat(text)
}

func parseInt(text string) (any, bool) {
	digits := strings.TrimLeft(strings.ReplaceAll(text, "_", ""), "+-")
	sign := text[:len(text)-len(strings.TrimLeft(text, "+-"))]
	switch {
	case strings.Contains(digits, ":"):
		return parseBase60(sign, digits)
	case strings.HasPrefix(digits, "0b"):
		return value.ParseDigits(sign+digits[2:], 2)
	case strings.HasPrefix(digits, "0x"):
		return value.ParseDigits(sign+digits[2:], 16)
	case strings.HasPrefix(digits, "0"):
		return value.ParseDigits(sign+digits, 8)
	}
	return value.ParseDigits(sign+digits, 10)
}

func parseBase60(sign, digits string) (any, bool) {
	total := new(big.Int)
	for part := range strings.SplitSeq(digits, ":") {
		n, ok := new(big.Int).SetString(sign+part, 10)
		if !ok || len(digits) > value.MaxDigits {
			return nil, false
		}
		total.Mul(total, big.NewInt(60))
		total.Add(total, n)
	}
	return value.FromBig(total), true
}

func parseFloat(text string) (float64, bool) {
	digits, negative := strings.CutPrefix(strings.ReplaceAll(text, "_", ""), "-")
	total := 0.0
	for part := range strings.SplitSeq(digits, ":") {
		f, err := strconv.ParseFloat(part, 64)
		if err != nil && !math.IsInf(f, 0) {
			return 0, false
		}
		total = total*60 + f
	}
	if negative {
		total = -total
	}
	return total, true
}

// noSuchDate is what resolve gives for a text that looks like a date, and is not in the calendar.
type noSuchDate struct{}

func parseDate(text string) (any, bool) {
	if len(text) < len(time.DateOnly) || text[4] != '-' {
		return nil, false
	}
	parts := timePattern().FindStringSubmatch(text)
	if parts == nil {
		return nil, false
	}
	parts[7] = (parts[7] + "000000")[:6]
	n := make([]int, len(parts))
	for i, part := range parts {
		n[i], _ = strconv.Atoi(part) // an absent part is 0
	}
	if strings.HasPrefix(parts[9], "-") {
		n[10] = -n[10]
	}
	zone := time.UTC
	if parts[8] != "" {
		zone = time.FixedZone("", n[9]*3600+n[10]*60)
	}
	t := time.Date(n[1], time.Month(n[2]), n[3], n[4], n[5], n[6], n[7]*1000, zone)
	if n[1] == 0 || !slices.Equal(n[1:7], []int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()}) {
		return noSuchDate{}, true
	}
	return value.Date{Time: t, DayOnly: parts[4] == "", Zoned: parts[8] != ""}, true
}
