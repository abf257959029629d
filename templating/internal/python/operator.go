package python

import (
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"playhead/templating/internal/value"
)

// maxBits bounds an integer, at about the 4,300 digits that Python will print.
const maxBits = 14_000

// EvalComparison evaluates a comparison operator.
func EvalComparison(op string, a, b any) bool {
	switch op {
	case "==":
		return value.Equal(a, b)
	case "!=":
		return !value.Equal(a, b)
	case "in":
		return Contains(b, a)
	case "not in":
		return !Contains(b, a)
	}
	order := value.Compare(a, b)
	if value.IsNaN(a) || value.IsNaN(b) {
		return false
	}
	switch op {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	}
	return order >= 0
}

// Sign evaluates unary + or -.
func Sign(op string, v any) any {
	switch value.Plain(v).(type) {
	case string, []any, value.Tuple:
		value.Fail("unary %s cannot be applied to '%s'", op, value.TypeName(v))
	}
	if op == "-" {
		return Binary("*", v, -1)
	}
	return Binary("*", v, 1)
}

// Binary evaluates an arithmetic operator.
func Binary(op string, a, b any) any {
	if op == "%" {
		if _, isText := value.AsString(a); isText {
			return Percent(a, b)
		}
	}
	if result, ok := arithmetic(op, a, b); ok {
		return result
	}
	value.Defined(a)
	value.Defined(b)
	var result any
	switch op {
	case "+":
		result = concatenate(a, b)
	case "*":
		if result = repeat(a, b); result == nil {
			result = repeat(b, a)
		}
	}
	if result == nil {
		result = dateArithmetic(op, a, b)
	}
	if result != nil {
		return result
	}
	failure := value.Errorf("%s cannot be applied to '%s' and '%s'", op, value.TypeName(a), value.TypeName(b))
	if value.TypeName(a) == "str" || value.TypeName(b) == "str" {
		failure.Hint = "convert text to a number with | int, or join texts with ~"
	} else if value.TypeName(a) == "range" || value.TypeName(b) == "range" {
		failure.Hint = "convert a range to a list with | list"
	}
	panic(failure)
}

func concatenate(a, b any) any {
	if value.TypeName(a) != value.TypeName(b) {
		return nil
	}
	if IsMarkup(a) || IsMarkup(b) {
		return value.Markup(Concat(string(EscapeHTML(a)), string(EscapeHTML(b))))
	}
	if list, ok := a.(*value.List); ok && b == any(list) { // neither half may read the other's elements
		return repeat(list, 2)
	}
	if value.TypeName(a) == "list" {
		return asList(a).Extended(asList(b))
	}
	switch plain := value.Plain(a).(type) {
	case string:
		return SameKind(a, Concat(plain, value.ToText(b)))
	case value.Tuple:
		value.CheckItems(len(plain) + value.Len(b))
		return value.Tuple(slices.Concat([]any(plain), value.Items(b)))
	}
	return nil
}

func asList(v any) *value.List {
	if list, ok := v.(*value.List); ok {
		return list
	}
	return value.NewList(value.Items(v))
}

// Concat joins two texts, within the limit.
func Concat(a, b string) string {
	value.CheckText(len(a) + len(b))
	return a + b
}

// Repeat is Python's text * count, within the limit.
func Repeat(text string, count int) string {
	value.CheckText(float64(len(text)) * float64(count))
	return strings.Repeat(text, max(count, 0))
}

func repeat(v, times any) any {
	count, ok := value.AsInt(times)
	if !ok {
		return nil
	}
	if text, ok := value.AsString(v); ok {
		return SameKind(v, Repeat(text, count))
	}
	kind := value.TypeName(v)
	if kind != "list" && kind != "tuple" {
		return nil
	}
	list := asList(v)
	value.CheckItems(float64(max(list.Len(), 1)) * float64(count))
	repeated := list.Pick(slices.Repeat(positions(list.Len()), max(count, 0)))
	if kind == "tuple" {
		return value.Tuple(repeated.Items())
	}
	return repeated
}

func arithmetic(op string, a, b any) (any, bool) {
	x, aIsNumber := value.AsFloat(a)
	y, bIsNumber := value.AsFloat(b)
	if !aIsNumber || !bIsNumber {
		return nil, false
	}
	if y == 0 && (op == "/" || op == "//" || op == "%") || op == "**" && x == 0 && y < 0 {
		value.Fail("division by zero")
	}
	_, aIsFloat := a.(float64)
	_, bIsFloat := b.(float64)
	switch {
	case aIsFloat || bIsFloat || op == "/" && math.Abs(x) < 1<<53 && math.Abs(y) < 1<<53 || op == "**" && y < 0:
		return floatArithmetic(op, x, y), true
	case op != "**" && math.Abs(x) < 1<<31 && math.Abs(y) < 1<<31:
		return smallArithmetic(op, int(x), int(y)), true
	}
	bigA, _ := value.AsBig(a)
	bigB, _ := value.AsBig(b)
	return bigArithmetic(op, bigA, bigB), true
}

func smallArithmetic(op string, a, b int) int {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	}
	quotient, rest := a/b, a%b
	if rest != 0 && rest < 0 != (b < 0) {
		quotient, rest = quotient-1, rest+b
	}
	if op == "%" {
		return rest
	}
	return quotient
}

func bigArithmetic(op string, a, b *big.Int) any {
	n := new(big.Int)
	switch op {
	case "+":
		n.Add(a, b)
	case "-":
		n.Sub(a, b)
	case "*":
		n.Mul(a, b)
	case "/":
		quotient, _ := new(big.Rat).SetFrac(a, b).Float64()
		return quotient
	case "**":
		exponent, _ := b.Float64()
		checkBits(float64(a.BitLen()-1) * exponent)
		n.Exp(a, b, nil)
	default:
		_, rest := n.QuoRem(a, b, new(big.Int))
		if rest.Sign() != 0 && rest.Sign() != b.Sign() {
			n.Sub(n, big.NewInt(1))
			rest.Add(rest, b)
		}
		if op == "%" {
			n = rest
		}
	}
	checkBits(float64(n.BitLen()))
	return value.FromBig(n)
}

func checkBits(bits float64) {
	if bits > maxBits {
		value.FailLimit("an integer grew past the limit of %d bits", maxBits)
	}
}

func floatArithmetic(op string, a, b float64) float64 {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return a / b
	case "**":
		power := Pow(a, b)
		if math.IsNaN(power) || math.IsInf(power, 0) {
			value.Fail("%s ** %s is out of range", value.Str(a), value.Str(b))
		}
		return power
	}
	rest := math.Mod(a, b)
	quotient := (a - rest) / b
	if rest != 0 && rest < 0 != (b < 0) {
		rest += b
		quotient--
	}
	if op == "%" {
		return math.Copysign(rest, b)
	}
	// The quotient is whole but for rounding errors. Python takes the nearest whole number, and the lower one of two.
	whole := math.Floor(quotient)
	if quotient-whole > 0.5 {
		whole++
	}
	return math.Copysign(whole, a/b)
}

func dateArithmetic(op string, a, b any) any {
	date, aIsDate := a.(value.Date)
	span, aIsSpan := a.(value.Duration)
	otherDate, bIsDate := b.(value.Date)
	otherSpan, bIsSpan := b.(value.Duration)
	factor, bIsNumber := value.AsFloat(b)
	switch {
	case aIsDate && bIsDate && op == "-" && date.DayOnly == otherDate.DayOnly && date.Zoned == otherDate.Zoned:
		return value.Duration(date.Time.UnixMicro() - otherDate.Time.UnixMicro())
	case aIsDate && bIsSpan && (op == "+" || op == "-"):
		if days, _, _ := otherSpan.Parts(); date.DayOnly { // it moves by whole days
			otherSpan = value.Duration(days * 86400 * 1e6)
		}
		date.Time = time.UnixMicro(date.Time.UnixMicro() + int64(smallArithmetic(op, 0, int(otherSpan)))).In(date.Time.Location())
		return date
	case aIsSpan && bIsDate && op == "+":
		return dateArithmetic(op, b, a)
	case aIsSpan && bIsSpan && (op == "+" || op == "-"):
		return value.Duration(smallArithmetic(op, int(span), int(otherSpan)))
	case aIsSpan && bIsSpan && (op == "/" || op == "//"):
		return Binary(op, int(span), int(otherSpan))
	case aIsSpan && bIsSpan && op == "%":
		return value.Duration(Binary(op, int(span), int(otherSpan)).(int))
	case aIsSpan && op == "//" && value.TypeName(b) == "int":
		quotient, _ := value.AsInt(Binary(op, int(span), b))
		return value.Duration(quotient)
	case bIsSpan && !aIsSpan && op == "*":
		return dateArithmetic(op, b, a)
	case aIsSpan && bIsNumber && (op == "*" || op == "/" && factor != 0):
		return value.Duration(math.RoundToEven(floatArithmetic(op, float64(span), factor)))
	}
	return nil
}

// Truncate is Python's int of a float.
func Truncate(f float64) (any, bool) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, false
	}
	n, _ := big.NewFloat(f).Int(nil)
	return value.FromBig(n), true
}
