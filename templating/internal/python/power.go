package python

import (
	"math"
	"math/big"
)

const logPrecision = 128

// Pow is math.Pow, corrected to the nearest float as C's is, so that 27 ** (1/3) is 3.
func Pow(x, y float64) float64 {
	rough := math.Pow(x, y)
	if size := math.Abs(rough); x == 0 || y == 0 || !(size > 1e-290 && size < 1e290) || math.IsInf(y, 0) {
		return rough
	}
	gap := preciseLog(math.Abs(x))
	gap.Mul(gap, big.NewFloat(y)).Sub(gap, preciseLog(math.Abs(rough)))
	ratio, _ := gap.Float64()
	return math.FMA(rough, ratio, rough)
}

// Log is math.Log, corrected to the nearest float as C's is.
func Log(x float64) float64 {
	if !(x > 0) || math.IsInf(x, 0) {
		return math.Log(x)
	}
	log, _ := preciseLog(x).Float64()
	return log
}

// Log10 is Log for the base 10.
func Log10(x float64) float64 {
	if !(x > 0) || math.IsInf(x, 0) {
		return math.Log10(x)
	}
	log, _ := precise(0).Quo(preciseLog(x), preciseLog(10)).Float64()
	return log
}

func precise(f float64) *big.Float { return big.NewFloat(f).SetPrec(logPrecision) }

func preciseLog(x float64) *big.Float {
	fraction, exponent := math.Frexp(x)
	log := logSeries(0.5)
	return log.Mul(log, precise(float64(-exponent))).Add(log, logSeries(fraction))
}

// logSeries sums 2 atanh((x-1)/(x+1)), which is the logarithm, for x from 0.5 to 1.
func logSeries(x float64) *big.Float {
	z := precise(x - 1)
	z.Quo(z, precise(0).Add(precise(x), precise(1)))
	square, sum := precise(0).Mul(z, z), precise(0)
	for n := 0.5; n < 40; n++ {
		sum.Add(sum, precise(0).Quo(z, precise(n)))
		z.Mul(z, square)
	}
	return sum
}
