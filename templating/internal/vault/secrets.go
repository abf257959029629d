package vault

import (
	"strings"
	"sync/atomic"

	"playhead/templating/internal/value"
)

const (
	mask = "********"
	// prefixSize is also the shortest secret that is masked inside other text: masking
	// every "1" or "no" would wreck the output, and give the secret away.
	prefixSize = 4
)

// secrets is indexed by prefix, so that masking costs one look-up for each byte however many there are.
type secrets struct {
	any   atomic.Bool
	whole map[string]bool
	sizes map[string][]int // the lengths of the secrets with each prefix
}

func (s *secrets) add(text string) {
	if text == "" || s.whole[text] {
		return
	}
	if s.whole == nil {
		s.whole, s.sizes = map[string]bool{}, map[string][]int{}
	}
	s.whole[text] = true
	s.any.Store(true)
	if len(text) < prefixSize {
		return
	}
	prefix := text[:prefixSize]
	for _, size := range s.sizes[prefix] {
		if size == len(text) {
			return
		}
	}
	s.sizes[prefix] = append(s.sizes[prefix], len(text))
}

// longestAt returns the length of the longest secret that text starts with.
func (s *secrets) longestAt(text string) int {
	longest := 0
	for _, size := range s.sizes[text[:prefixSize]] {
		if size > longest && size <= len(text) && s.whole[text[:size]] {
			longest = size
		}
	}
	return longest
}

// Remember marks a text as secret, with the forms that it takes when trimmed or quoted.
func Remember(v *Vault, text string) {
	if v == nil || strings.TrimSpace(text) == "" {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.secrets.whole[text] {
		return
	}
	v.secrets.add(text)
	text = strings.TrimSpace(text)
	v.secrets.add(text)
	for _, quoted := range []string{
		value.Repr(text),
		string(value.AppendJSON(nil, text, &value.JSONFormat{})),
		string(value.AppendJSON(nil, text, &value.JSONFormat{ASCII: true})),
	} {
		v.secrets.add(quoted[1 : len(quoted)-1])
	}
}

// RememberLines is Remember for a value such as a private key, whose lines may be shown one by one, as in a diff.
func RememberLines(v *Vault, text string) {
	Remember(v, text)
	if strings.Contains(text, "\n") {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= prefixSize {
				Remember(v, line)
			}
		}
	}
}

// HasSecrets reports whether anything has been decrypted.
func (v *Vault) HasSecrets() bool { return v != nil && v.secrets.any.Load() }

// Mask replaces every secret in text by asterisks. A secret under four bytes is masked only when it is the whole text.
func (v *Vault) Mask(text string) string {
	if !v.HasSecrets() {
		return text
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	if v.secrets.whole[text] {
		return mask
	}
	var out []byte
	done := 0
	for i := 0; i+prefixSize <= len(text); i++ {
		size := v.secrets.longestAt(text[i:])
		if size == 0 {
			continue
		}
		if i >= done {
			out = append(append(out, text[done:i]...), mask...)
		}
		done = max(done, i+size)
	}
	if out == nil {
		return text
	}
	return string(append(out, text[done:]...))
}
