package templating

import (
	"strings"

	"playhead/templating/internal/codec"
	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
	"playhead/templating/internal/yaml"
)

// Vault holds vault passwords, and remembers every text that they reveal so that Mask can
// hide it. A nil *Vault has no passwords. It is safe for concurrent use.
type Vault = vault.Vault

// ErrVault is the cause of every failure to open a vault.
var ErrVault = vault.ErrDecrypt

// IsVaulted reports whether a file's content is encrypted.
func IsVaulted(data []byte) bool { return vault.IsEncrypted(data) }

// Encrypted returns a !vault value, which is decrypted when it is used.
func Encrypted(ciphertext string, at Pos, v *Vault) any { return vault.Inline(v, ciphertext, at) }

// Ciphertext returns the encrypted form of a !vault value, whether or not it has been decrypted.
func Ciphertext(v any) (string, bool) { return value.Ciphertext(v) }

// IsShort reports whether a value is, or lists, a boolean or a number that is too short to be masked by its text.
func IsShort(v any) bool { return vault.IsShort(v) }

// KeyText gives a text that Vault.Mask hides if a vault holds a short value under this key.
func KeyText(key any) string { return vault.KeyText(key) }

// NewVault returns a Vault without passwords.
func NewVault() *Vault { return vault.New() }

// ParseJSON reads one JSON value, keeping the order of keys. Its strings are data.
func ParseJSON(data []byte) (any, error) { return value.ParseJSON(string(data)) }

// ParseYAMLData reads the first document of a text that no author wrote. Its strings are data.
func ParseYAMLData(text []byte) (any, error) {
	documents, err := yaml.ParseData(string(text))
	if len(documents) == 0 {
		return nil, err
	}
	return documents[0], nil
}

// JSONStyle chooses a layout for JSON.
type JSONStyle struct {
	Indent int
	Sort   bool
	Spaced bool // Python's ", " and ": " on one line
}

// JSON writes a rendered value. Floats are printed as in Python, and non-ASCII text is kept.
func JSON(v any, style JSONStyle) (out []byte) {
	format := value.JSONFormat{Comma: ",", Colon: ":", Sort: style.Sort, PrintAnyObject: true}
	if style.Indent > 0 {
		format.Multiline = true
		format.Indent = strings.Repeat(" ", style.Indent)
		format.Colon = ": "
	} else if style.Spaced {
		format.Comma, format.Colon = ", ", ": "
	}
	defer value.OnFailure(func(failure *Error) { out = value.AppendJSON(nil, "<"+failure.Msg+">", &format) })
	return value.AppendJSON(nil, v, &format)
}

// Encode appends a stored or rendered value to out, in a compact form from which Decode restores all of it: the
// order and types of keys, which text is trusted and where it was written, vault values, and which of vault's
// secrets it holds. Those are in clear, so the bytes must be sealed. A Scope is refused.
func Encode(out []byte, v any, vault *Vault) ([]byte, error) { return codec.Append(out, v, vault) }

// Decode reads what one Encode appended, and has vault remember the secrets in it. It can make trusted text, so
// give it only bytes that playhead wrote and that nobody could change.
func Decode(data []byte, vault *Vault) (any, error) { return codec.Decode(data, vault) }

// Reader reads the operator's YAML files.
type Reader = yaml.Reader

// ParseYAML is Reader.Parse for a text in which a repeated key is no error: the last one wins.
func ParseYAML(data []byte, file string, vault *Vault) (any, error) {
	return Reader{Vault: vault}.Parse(data, file)
}

// ReadFile gives a file's bytes. An error has the file as its place, and can be tested with errors.Is.
func ReadFile(path string) ([]byte, error) { return yaml.ReadFile(path) }

// ResultYAML writes a task's result for reading: sorted, with no folded lines, and text of several lines as a block.
func ResultYAML(v any) string {
	style := yaml.Style{Indent: 4, Width: -1, Flow: yaml.FlowNever, Sort: true, Blocks: true}
	return value.PrintSafely(func(v any) string { return yaml.Emit(v, style) }, v)
}
