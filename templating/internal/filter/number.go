package filter

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func numberFilters() table {
	return table{
		"int":   def("default? base?", toInt),
		"float": def("default?", toFloat),
		"abs":   def("", abs),
		"round": def("precision? method?", round),
		"pow": def("y", func(c *call) any {
			return finite(c, python.Pow(c.AsNumber("input", c.Self), c.AsNumber("power", c.Arg("y"))))
		}),
		"root":           def("base?", root),
		"log":            def("base?", logarithm),
		"filesizeformat": def("binary?", fileSize),
		"human_readable": def("isbits? unit?", humanReadable),
		"human_to_bytes": def("default_unit? isbits?", humanToBytes),
		"random":         def("start? step? seed?", random),
		"shuffle":        def("seed?", shuffle),
	}
}

// numeral removes the space around a number and the underscores between its digits.
func numeral(text string) string {
	text = strings.Map(asciiDigit, strings.TrimSpace(text))
	if strings.HasPrefix(text, "_") || strings.HasSuffix(text, "_") || strings.Contains(text, "__") {
		return ""
	}
	return strings.ReplaceAll(text, "_", "")
}

// asciiDigit turns a decimal digit of any script into ours. Unicode keeps each script's ten in a row, from zero.
func asciiDigit(r rune) rune {
	if r < utf8.RuneSelf || !unicode.IsDigit(r) {
		return r
	}
	first := r
	for unicode.IsDigit(first - 1) {
		first--
	}
	return '0' + (r-first)%10
}

// asFloat is Python's float.
func asFloat(v any) (float64, bool) {
	text, ok := value.AsString(v)
	if !ok {
		return value.AsFloat(v)
	}
	f, err := strconv.ParseFloat(numeral(text), 64)
	return f, (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.ContainsAny(text, "xX")
}

var prefixBases = map[string]int{"0b": 2, "0o": 8, "0x": 16}

func parseInt(text string, base int) (any, bool) {
	text = strings.ToLower(numeral(text))
	digits := strings.TrimLeft(text, "+-")
	sign := text[:len(text)-len(digits)]
	if len(digits) > 2 && digits[0] == '0' {
		if named, ok := prefixBases[digits[:2]]; ok && (base == 0 || base == named) {
			digits = digits[2:]
			base = named
		}
	}
	if base == 0 {
		base = 10
	}
	if base < 2 || base > 36 || digits == "" {
		return nil, false
	}
	return value.ParseDigits(sign+digits, base)
}

func toInt(c *call) any {
	if n, ok := value.AsInt(c.Self); ok {
		return n
	}
	if text, ok := value.AsString(c.Self); ok {
		if n, ok := parseInt(text, c.Int("base", 10)); ok {
			return n
		}
	} else if n, ok := c.Self.(*big.Int); ok {
		return n
	}
	if f, ok := asFloat(c.Self); ok {
		if n, ok := python.Truncate(f); ok {
			return n
		}
	}
	return c.Or("default", 0)
}

func toFloat(c *call) any {
	if f, ok := asFloat(c.Self); ok {
		return f
	}
	return c.Or("default", 0.0)
}

func abs(c *call) any {
	if d, ok := c.Self.(value.Duration); ok {
		return max(d, -d)
	}
	if math.Signbit(c.AsNumber("input", c.Self)) {
		return python.Sign("-", c.Self)
	}
	return python.Sign("+", c.Self)
}

func round(c *call) any {
	f := c.AsNumber("input", c.Self)
	precision := max(-308, min(c.Int("precision", 0), 308))
	scale := math.Pow10(precision)
	_, isFloat := c.Self.(float64)
	if !isFloat && precision > 0 {
		scale = 1 // Python scales an integer exactly, so nothing comes of it
	}
	switch c.OneOf("method", "common", "ceil", "floor") {
	case "ceil":
		return (math.Ceil(f*scale) + 0) / scale // adding zero drops the sign of a negative zero
	case "floor":
		return math.Floor(f*scale) / scale
	}
	if precision >= 0 && !isFloat {
		return python.Sign("+", c.Self)
	} else if precision >= 0 {
		// Printing rounds the exact binary value, as Python does, where scaling would round twice.
		return value.Must(strconv.ParseFloat(strconv.FormatFloat(f, 'f', precision, 64), 64))
	}
	unit := math.Pow10(-precision)
	f = math.RoundToEven(f/unit) * unit
	if isFloat {
		return f
	}
	n, _ := python.Truncate(f)
	return n
}

func finite(c *call, f float64) float64 {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		c.Fail("it has no answer for %s", value.Repr(c.Self))
	}
	return f
}

func root(c *call) any {
	return finite(c, python.Pow(c.AsNumber("input", c.Self), 1/c.AsNumber("base", c.Or("base", 2))))
}

func logarithm(c *call) any {
	x := c.AsNumber("input", c.Self)
	base := c.AsNumber("base", c.Or("base", math.E))
	if base != 10 {
		return finite(c, python.Log(x)/python.Log(base))
	}
	return finite(c, python.Log10(x))
}

const sizeLetters = "BKMGTPEZY"

func fileSize(c *call) any {
	size, ok := asFloat(c.Self)
	if !ok {
		c.Fail("%s is not a number", value.Repr(c.Self))
	}
	base := 1000.0
	letters := "kMGTPEZY"
	suffix := "B"
	if c.Bool("binary", false) {
		base = 1024
		letters = sizeLetters[1:]
		suffix = "iB"
	}
	if size == 1 {
		return "1 Byte"
	} else if size < base {
		return fmt.Sprintf("%d Bytes", int(size))
	}
	for size /= base; size >= base && len(letters) > 1; size /= base {
		letters = letters[1:]
	}
	return fmt.Sprintf("%.1f %c%s", size, letters[0], suffix)
}

func humanReadable(c *call) any {
	size := c.AsNumber("input", c.Self)
	unit := strings.ToUpper(c.Text("unit", ""))
	power := len(sizeLetters) - 1
	for power > 0 && (unit == "" && size < math.Ldexp(1, 10*power) || unit != "" && unit != sizeLetters[power:power+1]) {
		power--
	}
	name := "Bytes"
	if c.Bool("isbits", false) {
		name = "bits"
	}
	if power > 0 {
		name = sizeLetters[power:power+1] + name[:1]
	}
	return fmt.Sprintf("%.2f %s", math.Ldexp(size, -10*power), name)
}

func humanToBytes(c *call) any {
	text := strings.TrimRightFunc(value.Str(c.Self), unicode.IsSpace)
	number := strings.TrimRightFunc(text, unicode.IsLetter)
	unit := text[len(number):]
	number = strings.TrimRightFunc(number, unicode.IsSpace)
	size, err := strconv.ParseFloat(number, 64)
	if err != nil || strings.Trim(number, "0123456789.") != "" || strings.HasSuffix(number, ".") {
		c.Fail("%s is not a size such as 10M or 1.5 GB", value.Repr(c.Self))
	}
	if unit == "" {
		unit = c.Text("default_unit", "B")
	}
	symbol, word := "B", "byte"
	if c.Bool("isbits", false) {
		symbol, word = "b", "bit"
	}
	prefixes := []string{"", "kilo", "mega", "giga", "tera", "peta", "exa", "zetta", "yotta"}
	power := strings.IndexAny(sizeLetters, strings.ToUpper(unit[:min(1, len(unit))]))
	if power < 0 || len(unit) > 1 && unit != sizeLetters[power:power+1]+symbol && strings.ToLower(unit) != prefixes[power]+word {
		c.Fail("'%s' is not a unit of %ss: use one such as K or K%s", unit, word, symbol)
	}
	n, _ := python.Truncate(finite(c, math.RoundToEven(math.Ldexp(size, 10*power))))
	return n
}

func random(c *call) any {
	generator := python.NewRandom(c.Arg("seed"))
	start, step := c.Int("start", 0), c.Int("step", 0)
	end, ok := value.AsInt(c.Self)
	if !ok {
		if start != 0 || step != 0 {
			c.Fail("start and step go only with a number")
		}
		items := value.Items(c.Self)
		chosen := generator.Below(len(items))
		if dict, isDict := c.Self.(*value.Dict); isDict { // Python takes the position for a key
			member, found := dict.Get(chosen)
			if !found {
				c.Fail("it cannot choose from a dictionary: put list before it, for the keys")
			}
			return member
		}
		return items[chosen]
	}
	if step == 0 {
		step = 1
	}
	return start + step*generator.Below(int(math.Ceil(float64(end-start)/float64(step))))
}

func shuffle(c *call) any {
	if _, isNumber := value.AsFloat(c.Self); isNumber || c.Self == nil {
		return c.Self
	}
	var seed any
	if value.Truth(c.Arg("seed")) {
		seed = c.Arg("seed")
	}
	generator := python.NewRandom(seed)
	items := slices.Clone(value.Items(c.Self))
	for i := len(items) - 1; i > 0; i-- {
		j := generator.Below(i + 1)
		items[i], items[j] = items[j], items[i]
	}
	return items
}
