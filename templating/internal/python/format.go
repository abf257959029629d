package python

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"playhead/templating/internal/value"
)

// spec is one conversion, of either of Python's two formatting languages.
type spec struct {
	fill             string
	align, sign      byte
	alternate        bool
	noNegativeZero   bool
	grouping         byte
	width, precision int // precision is -1 when absent
	verb             byte
}

// cursor reads a format from left to right.
type cursor struct{ rest string }

func (c *cursor) oneOf(set string) byte {
	if c.rest == "" || strings.IndexByte(set, c.rest[0]) < 0 {
		return 0
	}
	found := c.rest[0]
	c.rest = c.rest[1:]
	return found
}

func (c *cursor) number() int {
	n := 0
	for digit := c.oneOf("0123456789"); digit != 0; digit = c.oneOf("0123456789") {
		n = n*10 + int(digit-'0')
		value.CheckText(n)
	}
	return n
}

// Percent is Python's format % operand. The format is text, markup or bytes, and so is the result.
func Percent(format, operand any) any {
	operands := []any{operand}
	if value.TypeName(operand) == "tuple" {
		operands = value.Items(operand)
	}
	next := func() any {
		if len(operands) == 0 {
			value.Fail("not enough arguments for the format")
		}
		v := operands[0]
		operands = operands[1:]
		if IsMarkup(format) {
			return escapeOperand(v)
		}
		return v
	}
	var out strings.Builder
	c := cursor{value.ToText(format)}
	for {
		text, rest, found := strings.Cut(c.rest, "%")
		out.WriteString(text)
		if !found {
			break
		}
		c.rest = rest
		if c.oneOf("%") != 0 {
			out.WriteByte('%')
			continue
		}
		if c.oneOf("(") != 0 {
			var key string
			key, c.rest, _ = strings.Cut(c.rest, ")")
			v, ok := Item(operand, key)
			if !ok {
				value.Fail("the format needs a dictionary with the key '%s'", key)
			}
			operands = []any{v}
		}
		s := c.percentSpec(next)
		out.WriteString(s.percent(next()))
		value.CheckText(out.Len())
	}
	kind := value.TypeName(operand)
	_, isUndefined := operand.(*value.Undefined)
	mayBeUnused := slices.Contains([]string{"dict", "list", "range", "bytes"}, kind) || isUndefined // Python takes what has an index for a mapping
	if len(operands) > 0 && !mayBeUnused {
		value.Fail("the format does not use all of its arguments")
	}
	return SameKind(format, out.String())
}

func (c *cursor) percentSpec(next func() any) spec {
	s := spec{fill: " ", align: '>', precision: -1}
	for flag := c.oneOf("-+ #0"); flag != 0; flag = c.oneOf("-+ #0") {
		switch {
		case flag == '-':
			s.fill, s.align = " ", '<'
		case flag == '0' && s.align != '<':
			s.fill, s.align = "0", '='
		case flag == '#':
			s.alternate = true
		case flag != '0':
			s.sign = max(s.sign, flag)
		}
	}
	size := func() int {
		if c.oneOf("*") == 0 {
			return c.number()
		}
		n := sliceIndex(next(), 0)
		value.CheckText(math.Abs(float64(n)))
		return n
	}
	if s.width = size(); s.width < 0 {
		s.fill = " "
		s.align = '<'
		s.width = -s.width
	}
	if c.oneOf(".") != 0 {
		s.precision = max(size(), 0)
	}
	c.oneOf("hlL")
	if s.verb = c.oneOf("sradiuxXoeEfFgGc"); s.verb == 0 {
		value.Fail("the format has a %% without a conversion: write %%%% for a percent sign")
	}
	return s
}

func (s spec) percent(v any) string {
	_, isText := value.Plain(v).(string)
	switch s.verb {
	case 'r':
		v = value.Repr(v)
	case 'a':
		v = value.ASCII(v)
	case 's':
	case 'd', 'i', 'u':
		if f, ok := v.(float64); ok {
			v, _ = Truncate(f)
		}
		s.verb = 'd'
		return s.number(v)
	case 'c':
		if code, isCode := value.AsInt(v); isCode {
			v = character(code)
		} else if !isText {
			return s.number(v)
		} else if utf8.RuneCountInString(value.Str(v)) != 1 {
			value.Fail("%%c takes a number or one character")
		}
		s.precision = -1
	default:
		return s.number(v)
	}
	if s.align == '=' {
		s.fill, s.align = " ", '>'
	}
	return s.text(value.Str(v))
}

func (s spec) text(text string) string {
	if s.precision >= 0 {
		text = string(slice([]rune(text), nil, s.precision, nil))
	}
	return s.pad("", text)
}

func (s spec) pad(prefix, body string) string {
	missing := s.width - len(prefix) - value.Len(body)
	switch s.align {
	case '<':
		return prefix + body + Repeat(s.fill, missing)
	case '^':
		return Repeat(s.fill, missing/2) + prefix + body + Repeat(s.fill, missing-missing/2)
	case '=':
		return prefix + Repeat(s.fill, missing) + body
	}
	return Repeat(s.fill, missing) + prefix + body
}

var bases = map[byte]int{0: 10, 'd': 10, 'n': 10, 'x': 16, 'X': 16, 'o': 8, 'b': 2}

func (s spec) number(v any) string {
	f, isNumber := value.AsFloat(v)
	n, isInt := value.AsBig(v)
	prefix := ""
	digits := ""
	group := 3
	switch base := bases[s.verb]; {
	case isInt && s.verb == 'c':
		return s.pad("", character(int(n.Int64())))
	case isInt && base != 0:
		digits = new(big.Int).Abs(n).Text(base)
		digits = Repeat("0", s.precision-len(digits)) + digits
		if base != 10 {
			group = 4
			if s.alternate {
				prefix = "0" + string(s.verb)
			}
		}
	case isNumber && strings.IndexByte("\x00eEfFgGn%", s.verb) >= 0:
		digits = s.float(math.Abs(f))
	default:
		value.Fail("the format '%c' cannot take a value of type '%s'", s.verb, value.TypeName(v))
	}
	if s.alternate && !strings.Contains(digits, ".") && (!isInt || bases[s.verb] == 0) && !math.IsNaN(f) && !math.IsInf(f, 0) {
		end := countDigits(digits)
		digits = digits[:end] + "." + digits[end:]
	}
	if s.verb >= 'A' && s.verb <= 'Z' {
		digits = strings.ToUpper(digits)
	}
	isZero := !strings.ContainsAny(digits, "123456789nN")
	if math.Signbit(f) && (!s.noNegativeZero || !isZero) {
		prefix = "-" + prefix
	} else if s.sign == '+' || s.sign == ' ' {
		prefix = string(s.sign) + prefix
	}
	if s.grouping != 0 {
		width := 0
		if s.fill == "0" && s.align == '=' {
			width = s.width - len(prefix)
		}
		digits = groupDigits(digits, s.grouping, group, width)
	}
	return s.pad(prefix, digits)
}

func countDigits(text string) int { return len(text) - len(strings.TrimLeft(text, "0123456789")) }

// groupDigits separates the whole part of a number into groups. It adds leading zeros, grouped too, up to a width.
func groupDigits(number string, separator byte, size, width int) string {
	end := len(number)
	if size == 3 {
		end = countDigits(number)
	}
	if end == 0 {
		return number
	}
	rest := number[end:]
	var reversed []byte
	for count := 0; count < end || len(reversed)+len(rest) < width; count++ {
		if count > 0 && count%size == 0 {
			reversed = append(reversed, separator)
		}
		digit := byte('0')
		if count < end {
			digit = number[end-1-count]
		}
		reversed = append(reversed, digit)
	}
	slices.Reverse(reversed)
	return string(reversed) + rest
}

func (s spec) float(f float64) string {
	precision := s.precision
	if math.IsNaN(f) || math.IsInf(f, 0) || s.verb == 0 && precision < 0 {
		return value.FormatFloat(f)
	}
	if precision < 0 {
		precision = 6
	}
	switch s.verb {
	case '%':
		return strconv.FormatFloat(f*100, 'f', precision, 64) + "%"
	case 'e', 'E', 'f', 'F':
		return strconv.FormatFloat(f, s.verb|0x20, precision, 64)
	}
	precision = max(precision, 1)
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision-1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	suffix := "e" + exponent
	if power >= -4 && power < precision && (s.verb != 0 || power < precision-1) {
		mantissa = strconv.FormatFloat(f, 'f', precision-1-power, 64)
		suffix = ""
	}
	if strings.Contains(mantissa, ".") && !s.alternate {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if s.verb == 0 && suffix == "" && !strings.Contains(mantissa, ".") {
		suffix = ".0"
	}
	return mantissa + suffix
}

func character(code int) string {
	if code < 0 || code > 0x10ffff {
		value.Fail("%d is not the number of a character", code)
	}
	return string(rune(code))
}
