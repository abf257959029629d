package lookup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"playhead/runner/lib/atomicfile"
	"playhead/runner/lib/bounded"
	"playhead/runner/lib/tilde"
	"playhead/templating/internal/passhash"
	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

const (
	lowercase   = "abcdefghijklmnopqrstuvwxyz"
	uppercase   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits      = "0123456789"
	punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	whitespace  = " \t\n\r\v\f"
)

var alphabets = map[string]string{
	"ascii_letters": lowercase + uppercase, "ascii_lowercase": lowercase, "ascii_uppercase": uppercase,
	"digits": digits, "hexdigits": digits + "abcdefABCDEF", "octdigits": digits[:8], "punctuation": punctuation,
	"whitespace": whitespace, "printable": digits + lowercase + uppercase + punctuation + whitespace,
}

// storedPassword is the one line of a password file.
type storedPassword struct{ text, salt, ident string }

func (p storedPassword) String() string {
	line := p.text
	if p.salt != "" {
		line += " salt=" + p.salt
	}
	if p.ident != "" {
		line += " ident=" + p.ident
	}
	return line + "\n"
}

func password(r *request) []any {
	r.effect()
	named := r.options
	return r.each(func(term string) []any {
		// As in Ansible, any option in the term voids all those that were given by name.
		withoutOptions := *r
		withoutOptions.options = nil
		path, r := withoutOptions.withInline(term)
		if r.options.Len() == 0 {
			r.options = named
		}
		var p storedPassword
		if path == os.DevNull {
			p = r.complete(p)
		} else {
			p = r.loadOrCreatePassword(python.JoinPath(r.playbookDirectory(), tilde.Expand(path)))
		}
		if scheme := r.text("encrypt", ""); scheme != "" {
			return []any{value.Must(passhash.Hash(p.text, passhash.Options{Scheme: scheme, Salt: p.salt, Ident: p.ident}))}
		}
		return []any{p.text}
	})
}

// loadOrCreatePassword locks the file's directory, so that hosts which ask at once all get one password.
func (r *request) loadOrCreatePassword(path string) storedPassword {
	r.check(os.MkdirAll(filepath.Dir(path), 0o700))
	directory, err := os.Open(filepath.Dir(path))
	r.check(err)
	defer directory.Close()
	r.check(syscall.Flock(int(directory.Fd()), syscall.LOCK_EX))

	data, err := bounded.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		r.check(err)
	}
	var stored storedPassword
	stored.text, stored.ident, _ = strings.Cut(strings.TrimRight(string(data), whitespace), " ident=")
	stored.text, stored.salt, _ = strings.Cut(stored.text, " salt=")
	p := r.complete(stored)
	if p != stored {
		r.check(atomicfile.Write(path, []byte(p.String())))
	}
	return p
}

// complete generates what p lacks.
func (r *request) complete(p storedPassword) storedPassword {
	if p.text == "" {
		var seed any
		if text := r.text("seed", ""); text != "" {
			seed = text
		}
		p.text = python.NewRandom(seed).Text(r.alphabet(), r.number("length", 20))
	}
	if scheme := r.text("encrypt", ""); scheme != "" && p.salt == "" {
		p.salt = value.Must(passhash.NewSalt(scheme, 0))
		p.ident = r.text("ident", "")
	}
	return p
}

func (r *request) alphabet() string {
	chars := r.option("chars", []any{"ascii_letters", "digits", ".,:-_"})
	names, ok := value.AsSequence(chars)
	if !ok {
		names = value.Strings(strings.Split(value.Str(chars), ","))
		if strings.Contains(value.Str(chars), ",,") {
			names = append([]any{","}, names...)
		}
	}
	var alphabet string
	for _, name := range names {
		if set, ok := alphabets[value.Str(name)]; ok {
			name = set
		}
		alphabet += value.Str(name)
	}
	return strings.NewReplacer(`"`, "", "'", "").Replace(alphabet)
}
