package transport

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
)

// The knownhosts package of x/crypto is not used, because it takes some changed keys for new ones. It minds the case of
// a name, and its wildcards do not reach across a port.

// The markers that a line of known_hosts may start with.
const (
	plainMarker     = ""
	authorityMarker = "@cert-authority"
	revokedMarker   = "@revoked"
)

// knownKey is one line of a known_hosts file.
type knownKey struct {
	marker   string
	patterns []string // in lower case
	salt     []byte   // of a hashed name, which has no patterns
	hash     []byte
	keyType  string
	key      []byte // as it goes over the wire
	file     string
	line     int
}

// knownKeys is the lines of some known_hosts files.
type knownKeys []*knownKey

// parseKnownHosts skips the lines that it cannot read, as ssh does.
func parseKnownHosts(file, text string) (keys knownKeys) {
	for i, line := range strings.Split(text, "\n") {
		if k, ok := parseKnownKey(strings.Fields(line)); ok {
			k.file, k.line = file, i+1
			keys = append(keys, k)
		}
	}
	return keys
}

func parseKnownKey(fields []string) (k *knownKey, ok bool) {
	k = &knownKey{}
	if len(fields) > 0 && (fields[0] == authorityMarker || fields[0] == revokedMarker) {
		k.marker, fields = fields[0], fields[1:]
	}
	if len(fields) < 3 || strings.ContainsAny(fields[0][:1], "#@") {
		return nil, false
	}
	// The key is not parsed any further. One of a type that only ssh knows still makes its host a known one.
	var head struct {
		Type string
		Rest []byte `ssh:"rest"`
	}
	var err error
	if k.key, err = base64.StdEncoding.DecodeString(fields[2]); err != nil || ssh.Unmarshal(k.key, &head) != nil {
		return nil, false
	}
	k.keyType = head.Type
	if !slices.Contains(signaturesOf(k.keyType), fields[1]) {
		return nil, false
	}
	hashed, isHashed := strings.CutPrefix(fields[0], "|1|")
	if !isHashed {
		k.patterns = strings.Split(strings.ToLower(fields[0]), ",")
		return k, true
	}
	salt, hash, _ := strings.Cut(hashed, "|")
	k.salt, _ = base64.StdEncoding.DecodeString(salt) // a damaged hash matches no name
	k.hash, _ = base64.StdEncoding.DecodeString(hash)
	return k, true
}

// signaturesOf lists the algorithms that go with a type of key.
func signaturesOf(keyType string) []string {
	if keyType == ssh.KeyAlgoRSA {
		return []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}
	}
	return []string{keyType}
}

// knownName spells a host as known_hosts does.
func knownName(host, port string) string {
	host = strings.ToLower(host)
	if port == "22" {
		return host
	}
	return "[" + host + "]:" + port
}

func (k *knownKey) isFor(name string) bool {
	if k.patterns == nil {
		mac := hmac.New(sha1.New, k.salt)
		mac.Write([]byte(name))
		return hmac.Equal(mac.Sum(nil), k.hash)
	}
	found := false
	for _, pattern := range k.patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if !matches(pattern, name) {
			continue
		}
		if negated {
			return false
		}
		found = true
	}
	return found
}

// of gives the lines that are about a host.
func (keys knownKeys) of(name string) (found knownKeys) {
	for _, k := range keys {
		if k.isFor(name) {
			found = append(found, k)
		}
	}
	return found
}

// firstPlain gives the first line without a marker, or nil.
func (keys knownKeys) firstPlain() *knownKey {
	for _, k := range keys {
		if k.marker == plainMarker {
			return k
		}
	}
	return nil
}

// find gives the line that has a key under a marker, or nil.
func (keys knownKeys) find(marker string, key ssh.PublicKey) *knownKey {
	wanted := key.Marshal()
	for _, k := range keys {
		if k.marker == marker && bytes.Equal(k.key, wanted) {
			return k
		}
	}
	return nil
}

// knownHosts parses each known_hosts file once for all hosts, and again when it changes.
type knownHosts struct {
	mu       sync.Mutex
	parsed   map[string]parsedHosts
	accepted sync.Map // keys that were accepted in this run, in case they could not be saved
}

type parsedHosts struct {
	stamp string
	keys  knownKeys
}

// load skips a file that is missing or closed to this account, as ssh does.
func (k *knownHosts) load(files []string) (keys knownKeys, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if stamp := fmt.Sprint(info.Size(), info.ModTime().UnixNano()); k.parsed[file].stamp != stamp {
			text, err := os.ReadFile(file)
			if err != nil && !errors.Is(err, os.ErrPermission) {
				return nil, err
			}
			k.parsed[file] = parsedHosts{stamp, parseKnownHosts(file, string(text))}
		}
		keys = append(keys, k.parsed[file].keys...)
	}
	return keys, nil
}

func (k *knownHosts) save(file, line string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if old, _ := os.ReadFile(file); len(old) > 0 && old[len(old)-1] != '\n' {
		line = "\n" + line
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line + "\n")
	return errors.Join(err, f.Close())
}
