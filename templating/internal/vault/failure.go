package vault

import (
	"bytes"
	"errors"
	"regexp"

	"playhead/runner/lib/bom"
)

// ErrDecrypt is the cause of every failure to open a vault.
var ErrDecrypt = errors.New("a vault cannot be opened")

// decryptError says why, and what to do.
type decryptError string

func (s decryptError) Error() string { return string(s) }
func (decryptError) Unwrap() error   { return ErrDecrypt }

const (
	errNoPassword     decryptError = "this is encrypted with a vault, and no password was given: add --ask-vault-pass, --vault-password-file or --vault-id"
	errWrongPassword  decryptError = "none of the vault passwords that were given can decrypt this"
	errNoSuchID       decryptError = "no vault password was given under this vault's id, and vault_id_match is set: add --vault-id ID@SOURCE"
	errDamaged        decryptError = "the vault text is damaged: restore it, or encrypt it again"
	errMerge          decryptError = "this vault has the markers of a merge conflict: check out one side, and make the other's changes with ansible-vault edit"
	errUTF16          decryptError = "this vault was saved as UTF-16: save it as UTF-8"
	errIndentedHeader decryptError = "this vault's header comes after a blank line or a space: remove what is before $ANSIBLE_VAULT"
)

var (
	mergeMarker = regexp.MustCompile(`(?m)^[ \t]*(<{7}|={7}|>{7})`)
	// The first line of the ciphertext tells a vault from a text that only speaks of one.
	misplacedHeader = regexp.MustCompile(`^\s*(<{7}.*\n)?\$ANSIBLE_VAULT;1\.\d;AES256.*\n(\s*[0-9a-f]{32}|[<=]{7})`)
)

// checkMisplacedHeader recognises a vault whose header is not where it should be.
func checkMisplacedHeader(data []byte) error {
	start := bom.Trim(data[:min(len(data), 512)])
	wide := bytes.HasPrefix(start, []byte{0xff, 0xfe}) || bytes.HasPrefix(start, []byte{0xfe, 0xff})
	if wide {
		start = bytes.ReplaceAll(start[2:], []byte{0}, nil)
	}
	switch {
	case !bytes.Contains(start, []byte(magic)) || !misplacedHeader.Match(start):
		return nil
	case wide:
		return errUTF16
	case mergeMarker.Match(data):
		return errMerge
	}
	return errIndentedHeader
}
