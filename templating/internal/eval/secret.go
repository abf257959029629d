package eval

import (
	"regexp"
	"slices"
	"strings"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
)

// derived remembers, as secret, the text that an operation made from text that holds a secret.
// It returns result.
func (r *run) derived(result, input any, args python.Args) any {
	secrets := r.env.Vault
	if !secrets.HasSecrets() {
		return result
	}
	d := derivation{secrets: secrets}
	_, resultIsText := value.AsString(result)
	if _, inputIsText := value.AsString(input); !inputIsText && !resultIsText {
		return result
	}
	// A container's members are looked into only by what prints them, which has rendered them already.
	d.inspect(input)
	d.inspect(args.Positional)
	d.inspect(args.Named)
	if d.tainted {
		value.EachText(result, d.remember)
	}
	return result
}

// reference is a template that only names another variable.
var reference = regexp.MustCompile(`^\{\{\s*[\w.]+\s*\}\}$`)

// expanded remembers, as secret, what a vaulted template rendered to.
func (r *run) expanded(t *value.Text, result any) {
	secrets := r.env.Vault
	if secrets.IsSecret(t.String()) && !reference.MatchString(t.String()) {
		value.EachText(result, func(text string) { vault.RememberValue(secrets, text) })
	}
}

// derivation is what an operation was given.
type derivation struct {
	secrets *vault.Vault
	tainted bool
	public  []string // the texts, without their secrets
	found   []string // the secrets in them
}

func (d *derivation) inspect(v any) {
	value.EachText(v, func(text string) {
		masked := vault.MaskVerbatim(d.secrets, text)
		if masked != text {
			d.tainted = true
			d.found = append(d.found, vault.SecretsIn(d.secrets, text)...)
		}
		d.public = append(d.public, masked)
	})
}

// remember passes over a text in which every secret can still be found, and one that was
// there in the open, so that splitting or indenting a file does not hide all of it.
func (d *derivation) remember(text string) {
	masked := vault.MaskVerbatim(d.secrets, text)
	isLost := func(secret string) bool { return !strings.Contains(text, secret) }
	if masked != text && !slices.ContainsFunc(d.found, isLost) {
		return
	}
	for _, public := range d.public {
		if strings.Contains(public, masked) {
			return
		}
	}
	vault.Remember(d.secrets, text)
}
