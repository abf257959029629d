package eval

import (
	"regexp"
	"slices"
	"strings"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
)

// trackSecrets remembers, as secret, the text that an operation made from text that holds a secret.
// It returns result.
func (r *run) trackSecrets(result, input any, args python.Args) any {
	if !r.env.Vault.HasSecrets() {
		return result
	}
	_, resultIsText := value.AsString(result)
	if _, inputIsText := value.AsString(input); !inputIsText && !resultIsText {
		return result
	}
	for _, secrets := range []*vault.Vault{r.env.Vault, r.env.Vault.Private()} {
		if !secrets.HasSecrets() {
			break
		}
		// A container's members are looked into only by what prints them, which has rendered them already.
		d := secretTracker{secrets: secrets}
		d.inspect(input)
		d.inspect(args.Positional)
		d.inspect(args.Named)
		if !d.hasSecret {
			break
		}
		value.EachText(result, d.remember)
	}
	return result
}

// Unseal implements value.Expander.
func (r *run) Unseal(v value.Sealed) (*value.Text, error) { return vault.Unseal(r.env.Vault, v) }

// reference is a template that only names another variable.
var reference = regexp.MustCompile(`^\{\{\s*[\w.]+\s*\}\}$`)

// trackVaultedTemplate remembers, as secret, what a vaulted template rendered to.
func (r *run) trackVaultedTemplate(t *value.Text, result any) {
	secrets := r.env.Vault
	if secrets.IsSecret(t.String()) && !reference.MatchString(t.String()) {
		value.EachText(result, func(text string) { secrets.ConcealValue(text) })
	}
}

// secretTracker is what an operation was given.
type secretTracker struct {
	secrets   *vault.Vault
	hasSecret bool
	public    []string // the texts, without their secrets
	found     []string // the secrets in them
}

func (d *secretTracker) inspect(v any) {
	value.EachText(v, func(text string) {
		masked := vault.MaskVerbatim(d.secrets, text)
		if masked != text {
			d.hasSecret = true
			d.found = append(d.found, vault.SecretsIn(d.secrets, text)...)
		}
		d.public = append(d.public, masked)
	})
}

// remember skips a text in which every secret can still be found, and one that was
// there in the open, so that splitting or indenting a file does not hide all of it.
func (d *secretTracker) remember(text string) {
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
	d.secrets.Conceal(text)
}
