package passhash

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"hash"
)

func sum(h hash.Hash, parts ...[]byte) []byte {
	h.Reset()
	for _, part := range parts {
		h.Write(part)
	}
	return h.Sum(nil)
}

// cycle repeats b up to a length of n.
func cycle(b []byte, n int) []byte {
	return bytes.Repeat(b, n/len(b)+1)[:n]
}

// byLength has one part for each bit of n, lowest first.
func byLength(n int, set, unset []byte) []byte {
	var out []byte
	for ; n > 0; n >>= 1 {
		if n&1 == 1 {
			out = append(out, set...)
		} else {
			out = append(out, unset...)
		}
	}
	return out
}

// stretch is the slow loop that all three schemes share.
func stretch(h hash.Hash, digest, password, salt []byte, rounds int) []byte {
	for i := range rounds {
		first, last := digest, password
		if i%2 == 1 {
			first, last = last, first
		}
		h.Reset()
		h.Write(first)
		if i%3 != 0 {
			h.Write(salt)
		}
		if i%7 != 0 {
			h.Write(password)
		}
		h.Write(last)
		digest = h.Sum(digest[:0])
	}
	return digest
}

// spell writes the digest's bytes in the given order, three at a time, low bits first.
func spell(digest []byte, order ...byte) string {
	const digits = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	var out []byte
	for len(order) > 0 {
		n, word := min(3, len(order)), 0
		for _, at := range order[:n] {
			word = word<<8 | int(digest[at])
		}
		for range n + 1 {
			out = append(out, digits[word&63])
			word >>= 6
		}
		order = order[n:]
	}
	return string(out)
}

func md5Crypt(password, salt []byte, _ int) string {
	h, n := md5.New(), len(password)
	digest := sum(h, password, []byte("$1$"), salt, cycle(sum(h, password, salt, password), n), byLength(n, []byte{0}, password[:min(n, 1)]))
	return spell(stretch(h, digest, password, salt, 1000), 0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 4, 10, 5, 11)
}

func shaCrypt(h hash.Hash, password, salt []byte, rounds int) []byte {
	n, mixed := len(password), sum(h, password, salt, password)
	digest := sum(h, password, salt, cycle(mixed, n), byLength(n, mixed, password))
	password = cycle(sum(h, bytes.Repeat(password, n)), n)
	salt = cycle(sum(h, bytes.Repeat(salt, 16+int(digest[0]))), len(salt))
	return stretch(h, digest, password, salt, rounds)
}

func sha256Crypt(password, salt []byte, rounds int) string {
	return spell(shaCrypt(sha256.New(), password, salt, rounds),
		0, 10, 20, 21, 1, 11, 12, 22, 2, 3, 13, 23, 24, 4, 14, 15, 25, 5, 6, 16, 26, 27, 7, 17, 18, 28, 8, 9, 19, 29, 31, 30)
}

func sha512Crypt(password, salt []byte, rounds int) string {
	var order []byte
	for i := range byte(21) {
		three := [3]byte{i, i + 21, i + 42}
		order = append(order, three[i%3], three[(i+1)%3], three[(i+2)%3])
	}
	return spell(shaCrypt(sha512.New(), password, salt, rounds), append(order, 63)...)
}
