package python

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strings"

	"playhead/templating/internal/value"
)

func integerAttr(n any, name string) (any, bool) {
	switch name {
	case "real", "numerator":
		return n, true
	case "imag":
		return 0, true
	case "denominator":
		return 1, true
	}
	return method(integerMethods, n, name)
}

func integerMethod(signature string, run func(*Call, *big.Int) any) *Builtin {
	return Def(signature, func(c *Call) any {
		n, _ := value.AsBig(c.Self)
		return run(c, n)
	})
}

var integerMethods = map[string]*Builtin{
	"conjugate":        Def("", func(c *Call) any { return c.Self }),
	"is_integer":       Def("", func(*Call) any { return true }),
	"as_integer_ratio": Def("", func(c *Call) any { return value.Tuple{c.Self, 1} }),
	"bit_length":       integerMethod("", func(_ *Call, n *big.Int) any { return n.BitLen() }),
	"bit_count":        integerMethod("", countBits),
	"to_bytes":         integerMethod("length? byteorder? =signed", integerBytes),
}

func countBits(_ *Call, n *big.Int) any {
	count := 0
	for _, word := range n.Bits() {
		count += bits.OnesCount(uint(word))
	}
	return count
}

func integerBytes(c *Call, n *big.Int) any {
	length := c.Int("length", 1)
	order := c.Text("byteorder", "big")
	value.CheckText(length)
	if length < 0 || order != "big" && order != "little" {
		c.Fail("it takes a length, and 'big' or 'little'")
	}
	limit := new(big.Int).Lsh(big.NewInt(1), uint(8*length))
	lowest := new(big.Int)
	if c.Bool("signed", false) {
		lowest.Neg(lowest.Rsh(limit, 1))
	}
	if n.Cmp(lowest) < 0 || n.Cmp(new(big.Int).Add(lowest, limit)) >= 0 {
		c.Fail("%s does not fit in %d bytes", n, length)
	}
	data := new(big.Int).Mod(n, limit).FillBytes(make([]byte, length))
	if order == "little" {
		slices.Reverse(data)
	}
	return value.Bytes(data)
}

func floatAttr(f float64, name string) (any, bool) {
	switch name {
	case "real":
		return f, true
	case "imag":
		return 0.0, true
	}
	return method(floatMethods, f, name)
}

var floatMethods = map[string]*Builtin{
	"conjugate":        Def("", func(c *Call) any { return c.Self }),
	"is_integer":       Def("", func(c *Call) any { return math.Mod(c.Self.(float64), 1) == 0 }),
	"as_integer_ratio": Def("", floatRatio),
	"hex":              Def("", floatHex),
}

func floatRatio(c *Call) any {
	ratio := new(big.Rat).SetFloat64(c.Self.(float64))
	if ratio == nil {
		c.Fail("%s is not a finite number", value.Str(c.Self))
	}
	return value.Tuple{value.FromBig(ratio.Num()), value.FromBig(ratio.Denom())}
}

func floatHex(c *Call) any {
	f := c.Self.(float64)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return value.Str(f)
	}
	format := "%.13x"
	if f == 0 {
		format = "%.1x"
	}
	// Go pads the exponent to two digits, and Python does not.
	return strings.NewReplacer("p+0", "p+", "p-0", "p-").Replace(fmt.Sprintf(format, f))
}

// HashNumber is Python's hash of an int or a finite float: its value modulo the prime 2**61 - 1, with its sign.
func HashNumber(number any) int {
	const prime = 1<<61 - 1
	hash, _ := value.AsInt(number)
	if f, isFloat := number.(float64); isFloat {
		modulus := big.NewInt(prime)
		ratio := new(big.Rat).SetFloat64(f)
		product := new(big.Int).ModInverse(ratio.Denom(), modulus)
		product.Mul(product, ratio.Num())
		hash = int(product.Rem(product, modulus).Int64())
	}
	hash %= prime
	if hash == -1 { // Python keeps -1 for errors
		return -2
	}
	return hash
}
