package python

import (
	crypto "crypto/rand"
	"crypto/sha512"
	"math"
	"math/big"
	"math/bits"

	"playhead/templating/internal/value"
)

const mersenneSize = 624

// Random draws as Python's random module does, so that a seeded choice, such as the minute
// of a cron job, stays what it was under Ansible. Without a seed it draws from the system.
type Random struct {
	state []uint32
	next  int
}

// NewRandom seeds a Mersenne Twister from text or a number; nil means no seed.
func NewRandom(seed any) *Random {
	if seed == nil {
		return &Random{}
	}
	number, ok := value.AsBig(seed)
	if text, isText := value.AsString(seed); isText {
		digest := sha512.Sum512([]byte(text))
		number = new(big.Int).SetBytes(append([]byte(text), digest[:]...))
	} else if f, isFloat := seed.(float64); isFloat && !math.IsNaN(f) && !math.IsInf(f, 0) {
		number = new(big.Int).SetUint64(uint64(HashNumber(f)))
	} else if !ok {
		value.Fail("a seed must be text or a number, not %s", value.TypeName(seed))
	}
	data := number.Bytes()
	key := make([]uint32, max(1, (len(data)+3)/4))
	for i := range data {
		key[i/4] |= uint32(data[len(data)-1-i]) << (8 * (i % 4))
	}
	return &Random{state: seedTwister(key), next: mersenneSize}
}

func seedTwister(key []uint32) []uint32 {
	s := make([]uint32, mersenneSize)
	s[0] = 19650218
	spread := func(i int) uint32 { return s[i-1] ^ s[i-1]>>30 }
	for i := 1; i < mersenneSize; i++ {
		s[i] = 1812433253*spread(i) + uint32(i)
	}
	i := 1
	advance := func() {
		i++
		if i == mersenneSize {
			s[0], i = s[mersenneSize-1], 1
		}
	}
	for k := range max(mersenneSize, len(key)) {
		j := k % len(key)
		s[i] = (s[i] ^ spread(i)*1664525) + key[j] + uint32(j)
		advance()
	}
	for range mersenneSize - 1 {
		s[i] = (s[i] ^ spread(i)*1566083941) - uint32(i)
		advance()
	}
	s[0] = 1 << 31
	return s
}

func (r *Random) word() uint32 {
	s := r.state
	if r.next == mersenneSize {
		for i := range s {
			y := s[i]&(1<<31) | s[(i+1)%mersenneSize]&(1<<31-1)
			s[i] = s[(i+397)%mersenneSize] ^ y>>1 ^ (y&1)*0x9908b0df
		}
		r.next = 0
	}
	y := s[r.next]
	r.next++
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Below returns a number from 0 up to but not including n.
func (r *Random) Below(n int) int {
	if n <= 0 {
		value.Fail("there is nothing to choose from")
	}
	if r.state == nil {
		return int(value.Must(crypto.Int(crypto.Reader, big.NewInt(int64(n)))).Int64())
	}
	for size := bits.Len(uint(n)); ; {
		drawn := int(r.word())
		if size <= 32 {
			drawn >>= 32 - size
		} else {
			drawn |= int(r.word()>>(64-size)) << 32
		}
		if drawn < n {
			return drawn
		}
	}
}

// Text returns length characters drawn from alphabet.
func (r *Random) Text(alphabet string, length int) string {
	value.CheckItems(length)
	choices := []rune(alphabet)
	text := make([]rune, max(length, 0))
	for i := range text {
		text[i] = choices[r.Below(len(choices))]
	}
	return string(text)
}
