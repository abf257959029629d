// Package passhash makes the password hashes of /etc/shadow and htpasswd files.
package passhash

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"strings"
	"sync"

	"github.com/go-crypt/x/bcrypt"
	"github.com/go-crypt/x/crypt"
)

const (
	alphabet       = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	implicitRounds = 5000
)

// Options choose a hash. Zero values mean the defaults of Ansible with passlib.
type Options struct {
	Scheme, Salt, Ident string
	SaltSize, Rounds    int
}

type scheme struct {
	prefix                       string
	saltSize                     int
	rounds, minRounds, maxRounds int
	digest                       func(password, salt []byte, rounds int) []byte // nil for bcrypt
}

func md5Crypt(password, salt []byte, _ int) []byte { return crypt.KeyMD5Crypt(password, salt) }

func sha256Crypt(password, salt []byte, rounds int) []byte {
	return crypt.KeySHACrypt(sha256.New, password, salt, rounds)
}

func sha512Crypt(password, salt []byte, rounds int) []byte {
	return crypt.KeySHACrypt(sha512.New, password, salt, rounds)
}

func schemeNamed(name string) (scheme, error) {
	switch name {
	case "md5", "md5_crypt":
		return scheme{"$1$", 8, 0, 0, 0, md5Crypt}, nil
	case "sha256", "sha256_crypt":
		return scheme{"$5$", 16, 535_000, 1000, 50_000_000, sha256Crypt}, nil
	case "sha512", "sha512_crypt":
		return scheme{"$6$", 16, 656_000, 1000, 50_000_000, sha512Crypt}, nil
	case "blowfish", "bcrypt":
		return scheme{"", 22, 12, 4, 20, nil}, nil
	}
	return scheme{}, fmt.Errorf("the password hash '%s' is not supported: use sha512, sha256, md5 or bcrypt", name)
}

// NewSalt returns a random salt; a size of 0 means the scheme's longest.
func NewSalt(name string, size int) (string, error) {
	s, err := schemeNamed(name)
	if err != nil {
		return "", err
	}
	if size = cmp.Or(size, s.saltSize); size < 0 || size > s.saltSize {
		return "", fmt.Errorf("a salt for %s has at most %d characters", name, s.saltSize)
	}
	random := make([]byte, 16)
	rand.Read(random)
	return bcryptBase64().EncodeToString(random)[:size], nil
}

type request struct {
	password string
	Options
}

// cache holds the hashes with a given salt. One takes a third of a second, and every host asks for the same.
var cache sync.Map

// Hash returns a password's hash in the format of crypt(3).
func Hash(password string, o Options) (hash string, err error) {
	if o.Salt == "" {
		if o.Salt, err = NewSalt(o.Scheme, o.SaltSize); err != nil {
			return "", err
		}
		return request{password, o}.hash()
	}
	r := request{password, o}
	once, _ := cache.LoadOrStore(r, sync.OnceValues(r.hash))
	return once.(func() (string, error))()
}

func (r request) hash() (string, error) {
	s, err := schemeNamed(r.Scheme)
	if err != nil {
		return "", err
	}
	if strings.Trim(r.Salt, alphabet) != "" || len(r.Salt) > s.saltSize {
		return "", fmt.Errorf("a salt for %s has at most %d letters, digits, dots and slashes", r.Scheme, s.saltSize)
	}
	rounds := cmp.Or(r.Rounds, s.rounds)
	if s.rounds != 0 && (rounds < s.minRounds || rounds > s.maxRounds) {
		return "", fmt.Errorf("the rounds of %s must be from %d to %d", r.Scheme, s.minRounds, s.maxRounds)
	}
	if s.digest == nil {
		return r.bcrypt(rounds)
	}
	if s.rounds != 0 && rounds != implicitRounds {
		s.prefix += fmt.Sprintf("rounds=%d$", rounds)
	}
	return s.prefix + r.Salt + "$" + string(s.digest([]byte(r.password), []byte(r.Salt), rounds)), nil
}

func bcryptBase64() *base64.Encoding {
	return base64.NewEncoding(alphabet).WithPadding(base64.NoPadding)
}

// bcrypt does not use x/crypto/bcrypt, which cannot be given the salt that an idempotent task needs.
func (r request) bcrypt(cost int) (string, error) {
	salt, err := bcryptBase64().DecodeString(r.Salt)
	if err != nil || len(salt) != 16 {
		return "", fmt.Errorf("a salt for %s has exactly 22 characters", r.Scheme)
	}
	key, err := bcrypt.Key([]byte(r.password), salt, cost)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("$%s$%02d$%s%s", cmp.Or(r.Ident, "2b"), cost, bcryptBase64().EncodeToString(salt), key), nil
}
