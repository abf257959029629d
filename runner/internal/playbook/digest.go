package playbook

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"

	"playhead/templating"
)

// Digest differs whenever a task is written differently, wherever in its file it stands. Comments, layout and the
// order of keys play no part.
func (n *Node) Digest() string {
	sum := digestOf(n.entry)
	return hex.EncodeToString(sum[:8])
}

func digestOf(v any) (sum [sha256.Size]byte) {
	h := sha256.New()
	writeDigest(h, v)
	h.Sum(sum[:0])
	return sum
}

func writeDigest(h hash.Hash, v any) {
	switch v := v.(type) {
	case *templating.Dict:
		var all [sha256.Size]byte
		for key, value := range v.All() {
			for i, b := range digestOf([]any{key, value}) {
				all[i] ^= b
			}
		}
		fmt.Fprintf(h, "{%s", all)
	case []any:
		fmt.Fprintf(h, "[%d", len(v))
		for _, item := range v {
			writeDigest(h, item)
		}
	case interface{ Ciphertext() string }:
		fmt.Fprintf(h, "%q", v.Ciphertext())
	default:
		fmt.Fprintf(h, "%q", templating.Str(v))
	}
}
