package vault

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"playhead/templating/internal/value"
)

const (
	mask = "********"
	// prefixSize is also the shortest secret that is masked inside other text: masking
	// every "1" or "no" would wreck the output, and give the secret away.
	prefixSize = 4
	// longWord is the shortest word of a secret that is unlikely to turn up in other text by chance.
	longWord = 12
)

// secrets is indexed by prefix, so that masking costs one look-up for each byte however many there are.
type secrets struct {
	any   atomic.Bool
	whole map[string]bool
	words map[string]bool  // of secrets; masked only where one is a whole text
	sizes map[string][]int // the lengths of the secrets with each prefix
	base  *secrets         // of the Vault that this one is a Scratch of
}

func (s *secrets) has(text string) bool { return s != nil && (s.whole[text] || s.base.has(text)) }

func (s *secrets) hasWord(text string) bool {
	return s != nil && (s.words[text] || s.base.hasWord(text))
}

func (s *secrets) hasAny() bool { return s != nil && (s.any.Load() || s.base.hasAny()) }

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
	if !slices.Contains(s.sizes[prefix], len(text)) {
		s.sizes[prefix] = append(s.sizes[prefix], len(text))
	}
}

// addBase64 adds a secret as it looks in base64: alone, and at each of the three alignments in a longer text.
func (s *secrets) addBase64(text string) {
	const group = 3
	if len(text) < prefixSize {
		return
	}
	s.add(base64.StdEncoding.EncodeToString([]byte(text)))
	for skipped := range group {
		rest := text[skipped:]
		if len(rest) >= 2*group {
			s.add(base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)-len(rest)%group])))
		}
	}
}

// longestAt returns the length of the longest secret that text starts with.
func (s *secrets) longestAt(text string) int {
	longest := 0
	if s.base != nil {
		longest = s.base.longestAt(text)
	}
	for _, size := range s.sizes[text[:prefixSize]] {
		if size > longest && size <= len(text) && s.whole[text[:size]] {
			longest = size
		}
	}
	return longest
}

// Conceal makes a text secret, with the forms that it takes when trimmed, quoted or slurped.
func (v *Vault) Conceal(text string) {
	if v == nil || strings.TrimSpace(text) == "" {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.secrets.has(text) {
		return
	}
	v.secrets.add(text)
	v.encoded.addBase64(text)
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

// ConcealLines is Conceal for a value such as a private key, whose lines may be shown one by one, as in a diff.
func (v *Vault) ConcealLines(text string) {
	v.Conceal(text)
	if strings.Contains(text, "\n") {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= prefixSize && !onlyStructure(line) {
				v.Conceal(line)
			}
		}
	}
}

// onlyStructure reports whether a line is a rule, or a key of YAML whose value lies below.
func onlyStructure(line string) bool {
	key, isKey := strings.CutSuffix(strings.TrimPrefix(line, "- "), ":")
	return strings.Trim(line, "-#=") == "" || isKey && !strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsLower(r) && r != '_' })
}

// ConcealValue is ConcealLines for a value that may be split into words, as a command or NAME=VALUE pairs are.
func (v *Vault) ConcealValue(text string) {
	v.ConcealLines(text)
	for word := range strings.FieldsSeq(text) {
		_, assigned, _ := strings.Cut(word, "=")
		for _, part := range []string{word, assigned} {
			v.ConcealWord(strings.Trim(part, `"';`))
		}
	}
}

// ConcealWord is Conceal for what may be an ordinary word. Unless it looks like a token, it is masked only as a whole text.
func (v *Vault) ConcealWord(word string) {
	switch {
	case v == nil:
	case len(word) >= longWord && strings.ContainsFunc(word, isNotOfAName):
		v.Conceal(word)
	case len(word) >= prefixSize:
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.secrets.words == nil {
			v.secrets.words = map[string]bool{}
		}
		v.secrets.words[word] = true
		v.secrets.any.Store(true)
	}
}

// isNotOfAName tells the words of prose and the names of variables from what looks like a token.
func isNotOfAName(r rune) bool { return !unicode.IsLower(r) && r != '_' && r != '.' }

// ConcealAll makes every text in a value secret, and every number that is long enough to be a PIN.
func (v *Vault) ConcealAll(x any) {
	switch x := x.(type) {
	case nil, bool, value.Sealed: // an inline vault is remembered when it is opened
	case []any:
		for _, item := range x {
			v.ConcealAll(item)
		}
	case *value.Dict:
		for _, member := range x.All() {
			v.ConcealAll(member)
		}
	case string, *value.Text:
		v.ConcealValue(value.Str(x))
	default:
		if text := value.Str(x); len(text) >= prefixSize {
			v.Conceal(text)
		}
	}
}

// IsSecret reports whether the whole of a text is a secret.
func (v *Vault) IsSecret(text string) bool {
	if !v.HasSecrets() {
		return false
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.secrets.has(text)
}

// HasSecrets reports whether anything has been decrypted.
func (v *Vault) HasSecrets() bool { return v != nil && v.secrets.hasAny() }

// SecretsIn returns the secrets that Mask would hide in text.
func SecretsIn(v *Vault, text string) (found []string) {
	if !v.HasSecrets() {
		return nil
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	if v.secrets.has(text) || v.secrets.hasWord(text) {
		return []string{text}
	}
	for i := 0; i+prefixSize <= len(text); i++ {
		if size := max(v.secrets.longestAt(text[i:]), v.encoded.longestAt(text[i:])); size > 0 {
			found = append(found, text[i:i+size])
		}
	}
	return found
}

// Mask replaces every secret in text by asterisks. A secret under four bytes is masked only when it is the whole text.
func (v *Vault) Mask(text string) string {
	if !v.HasSecrets() {
		return text
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	if v.secrets.hasWord(text) {
		return mask
	}
	return v.encoded.mask(v.secrets.mask(text))
}

// MaskVerbatim is Mask for only the secrets that stand in text as they are.
func MaskVerbatim(v *Vault, text string) string {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.secrets.mask(text)
}

func (s *secrets) mask(text string) string {
	if s.has(text) {
		return mask
	}
	var out []byte
	done := 0
	for i := 0; i+prefixSize <= len(text); i++ {
		size := s.longestAt(text[i:])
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
