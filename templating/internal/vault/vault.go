// Package vault owns Ansible's vault format, and the memory of which texts are secret.
package vault

import (
	"bytes"
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"playhead/runner/lib/bom"
	"playhead/templating/internal/value"
)

const (
	magic      = "$ANSIBLE_VAULT;"
	iterations = 10000
	lineWidth  = 80
)

// Vault holds passwords, and remembers what they have revealed. A nil *Vault has no
// passwords. It is safe for concurrent use.
type Vault struct {
	// MatchIDs tries only the passwords that have a vault's id, which is DefaultID if it names none. Set them
	// before the Vault is shared.
	MatchIDs  bool
	DefaultID string

	mu        *sync.RWMutex // shared with every Scratch
	passwords []password
	opened    map[string][]byte // by ciphertext: deriving a key takes milliseconds
	used      []string          // the passwords that have opened something
	secrets   secrets
	encoded   secrets // the same in base64
	private   *Vault
	stopped   func() error
	base      *Vault // has the passwords, if this is a Scratch
}

type password struct{ id, text string }

// New returns a Vault without passwords.
func New() *Vault { return &Vault{mu: &sync.RWMutex{}, private: &Vault{mu: &sync.RWMutex{}}} }

// Scratch returns a Vault that opens and masks all that v does, and keeps the secrets that it learns to itself.
func (v *Vault) Scratch() *Vault {
	if v == nil {
		return nil
	}
	return &Vault{
		mu: v.mu, base: cmp.Or(v.base, v), private: v.private.Scratch(),
		secrets: secrets{base: &v.secrets}, encoded: secrets{base: &v.encoded},
	}
}

// Private is a second list, for those of the secrets that are masked even where a vaulted value may be shown.
func (v *Vault) Private() *Vault {
	if v == nil {
		return nil
	}
	return v.private
}

// StopWith makes every decryption fail once ctx has ended, so that a stop need not wait for hundreds of files.
// Call it before the Vault is shared.
func (v *Vault) StopWith(ctx context.Context) { v.stopped = ctx.Err }

// AddPassword adds a password. Every password is tried, the one whose id matches first.
func (v *Vault) AddPassword(id string, text []byte) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.passwords = append(v.passwords, password{id, string(text)})
}

// IsEncrypted reports whether data starts with a vault's header.
func IsEncrypted(data []byte) bool { return bytes.HasPrefix(bom.Trim(data), []byte(magic)) }

// Decrypt returns the plaintext of vaulted data and remembers it as a secret. Other data is returned unchanged.
func (v *Vault) Decrypt(data []byte) ([]byte, error) {
	if !IsEncrypted(data) {
		return data, checkMisplacedHeader(data)
	}
	if v == nil {
		return nil, errNoPassword
	}
	plain, err := cmp.Or(v.base, v).open(data)
	v.ConcealLines(string(plain))
	return plain, err
}

func (v *Vault) open(data []byte) ([]byte, error) {
	v.mu.RLock()
	plain, known := v.opened[string(data)]
	passwords := slices.Clone(v.passwords)
	v.mu.RUnlock()
	if known {
		return slices.Clone(plain), nil
	}
	if v.stopped != nil && v.stopped() != nil {
		return nil, v.stopped()
	}
	if v.MatchIDs {
		passwords = slices.DeleteFunc(passwords, func(p password) bool { return p.id != v.idOf(data) })
		if len(passwords) == 0 {
			return nil, errNoSuchID
		}
	}
	plain, used, err := decrypt(data, passwords)
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if !slices.Contains(v.used, used) {
		v.used = append(v.used, used)
	}
	if v.opened == nil {
		v.opened = map[string][]byte{}
	}
	v.opened[string(data)] = plain
	return slices.Clone(plain), nil
}

func (v *Vault) idOf(data []byte) string {
	line, _, _ := bytes.Cut(data, []byte("\n"))
	if header := strings.Split(strings.TrimSpace(string(line)), ";"); len(header) > 3 {
		return header[3]
	}
	return v.DefaultID
}

// UsedPasswords lists the passwords that have opened something so far.
func (v *Vault) UsedPasswords() []string {
	if v == nil {
		return nil
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	return slices.Clone(v.used)
}

// DecryptWith decrypts with one given password. The data must start with a vault's header.
func DecryptWith(data []byte, text string) ([]byte, error) {
	plain, _, err := decrypt(data, []password{{text: text}})
	return plain, err
}

func decrypt(data []byte, passwords []password) (plain []byte, used string, err error) {
	if mergeMarker.Match(data) {
		return nil, "", errMerge
	}
	if len(passwords) == 0 {
		return nil, "", errNoPassword
	}
	words := strings.Fields(string(bom.Trim(data)))
	header := strings.Split(words[0], ";")
	if len(header) < 3 {
		return nil, "", errDamaged
	}
	if header[2] != "AES256" {
		return nil, "", decryptError(fmt.Sprintf("the vault cipher %q is not supported; only AES256 is", header[2]))
	}
	if len(header) > 3 {
		if i := slices.IndexFunc(passwords, func(p password) bool { return p.id == header[3] }); i > 0 {
			passwords[0], passwords[i] = passwords[i], passwords[0]
		}
	}
	_, payload, _ := strings.Cut(string(data), "\n")
	salt, signature, sealed, err := unwrap(payload)
	if err != nil {
		return nil, "", errDamaged
	}
	for _, p := range passwords {
		stream, sign, err := deriveKeys(p.text, salt)
		if err != nil {
			return nil, "", err
		}
		if !hmac.Equal(sign(sealed), signature) {
			continue
		}
		stream.XORKeyStream(sealed, sealed)
		if len(sealed) == 0 || int(sealed[len(sealed)-1]) > len(sealed) {
			return nil, "", errDamaged
		}
		return sealed[:len(sealed)-int(sealed[len(sealed)-1])], p.text, nil
	}
	return nil, "", errWrongPassword
}

func unwrap(payload string) (salt, signature, sealed []byte, err error) {
	inner, err := hex.DecodeString(strings.Join(strings.Fields(payload), ""))
	parts := strings.Fields(string(inner))
	if err != nil || len(parts) != 3 {
		return nil, nil, nil, errDamaged
	}
	salt, saltErr := hex.DecodeString(parts[0])
	signature, signatureErr := hex.DecodeString(parts[1])
	sealed, sealedErr := hex.DecodeString(parts[2])
	return salt, signature, sealed, errors.Join(saltErr, signatureErr, sealedErr)
}

func deriveKeys(password string, salt []byte) (cipher.Stream, func([]byte) []byte, error) {
	keys, err := pbkdf2.Key(sha256.New, password, salt, iterations, 2*32+aes.BlockSize)
	if err != nil {
		return nil, nil, err
	}
	block, err := aes.NewCipher(keys[:32])
	if err != nil {
		return nil, nil, err
	}
	sign := func(data []byte) []byte {
		mac := hmac.New(sha256.New, keys[32:64])
		mac.Write(data)
		return mac.Sum(nil)
	}
	return cipher.NewCTR(block, keys[64:]), sign, nil
}

// Encrypt returns plain in the vault format. An empty salt means a random one.
func Encrypt(plain, password, id, salt string) (string, error) {
	if salt == "" {
		salt = rand.Text()
	}
	stream, sign, err := deriveKeys(password, []byte(salt))
	if err != nil {
		return "", err
	}
	padding := aes.BlockSize - len(plain)%aes.BlockSize
	sealed := append([]byte(plain), bytes.Repeat([]byte{byte(padding)}, padding)...)
	stream.XORKeyStream(sealed, sealed)
	out := []byte(magic + "1.1;AES256\n")
	if id != "" && id != "default" {
		out = []byte(magic + "1.2;AES256;" + id + "\n")
	}
	for line := range slices.Chunk(hex.AppendEncode(nil, fmt.Appendf(nil, "%x\n%x\n%x", salt, sign(sealed), sealed)), lineWidth) {
		out = append(append(out, line...), '\n')
	}
	return string(out), nil
}

type inline struct {
	ciphertext string
	at         value.Pos
	vault      *Vault
}

// Inline returns a !vault value, which is decrypted when it is used.
func Inline(v *Vault, ciphertext string, at value.Pos) value.Sealed {
	return &inline{ciphertext, at, v}
}

func (s *inline) Ciphertext() string { return s.ciphertext }

// Place returns where a !vault value was written.
func Place(s value.Sealed) value.Pos {
	if written, ok := s.(*inline); ok {
		return written.at
	}
	return value.Pos{}
}

func (s *inline) Unseal() (*value.Text, error) { return s.unsealInto(s.vault) }

// Unseal opens a !vault value. If v is a Scratch of the value's own Vault, only v learns the secret.
func Unseal(v *Vault, s value.Sealed) (*value.Text, error) {
	if written, ok := s.(*inline); ok && v != nil && v.base != nil && v.base == written.vault {
		return written.unsealInto(v)
	}
	return s.Unseal()
}

func (s *inline) unsealInto(v *Vault) (*value.Text, error) {
	if !IsEncrypted([]byte(s.ciphertext)) {
		return nil, &value.Error{Pos: s.at, Msg: "a !vault value must start with " + magic}
	}
	plain, err := v.Decrypt([]byte(s.ciphertext))
	if err != nil {
		return nil, &value.Error{Pos: s.at, Msg: err.Error()}
	}
	v.ConcealValue(string(plain))
	return value.Unsealed(string(plain), s.at, s), nil
}
