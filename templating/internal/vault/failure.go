package vault

import (
	"bytes"
	"errors"
	"regexp"

	"playhead/templating/internal/value"
)

// ErrShut is the cause of every failure to open a vault.
var ErrShut = errors.New("a vault cannot be opened")

// shut says why, and what to do.
type shut string

func (s shut) Error() string { return string(s) }
func (shut) Unwrap() error   { return ErrShut }

const (
	errNoPassword    shut = "this is encrypted with a vault, and no password was given: add --ask-vault-pass, --vault-password-file or --vault-id"
	errWrongPassword shut = "none of the vault passwords that were given can decrypt this"
	errNoSuchID      shut = "no vault password was given under this vault's id, and vault_id_match is set: add --vault-id ID@SOURCE"
	errDamaged       shut = "the vault text is damaged: restore it, or encrypt it again"
	errMerge         shut = "this vault has the markers of a merge conflict: check out one side, and make the other's changes with ansible-vault edit"
	errUTF16         shut = "this vault was saved as UTF-16: save it as UTF-8"
	errLate          shut = "this vault's header comes after a blank line or a space: remove what is before $ANSIBLE_VAULT"
)

var (
	mergeMarker = regexp.MustCompile(`(?m)^[ \t]*(<{7}|={7}|>{7})`)
	// The first line of the ciphertext tells a vault from a text that only speaks of one.
	lateHeader = regexp.MustCompile(`^\s*(<{7}.*\n)?\$ANSIBLE_VAULT;1\.\d;AES256.*\n(\s*[0-9a-f]{32}|[<=]{7})`)
)

// spoiled recognises a vault whose header is not where it should be.
func spoiled(data []byte) error {
	start := body(data[:min(len(data), 512)])
	wide := bytes.HasPrefix(start, []byte{0xff, 0xfe}) || bytes.HasPrefix(start, []byte{0xfe, 0xff})
	if wide {
		start = bytes.ReplaceAll(start[2:], []byte{0}, nil)
	}
	switch {
	case !bytes.Contains(start, []byte(magic)) || !lateHeader.Match(start):
		return nil
	case wide:
		return errUTF16
	case mergeMarker.Match(data):
		return errMerge
	}
	return errLate
}

// Locate names the file that could not be decrypted.
func Locate(err error, file string) *value.Error {
	failure := value.Errorf("%w", err)
	failure.Pos.File = file
	return failure
}
